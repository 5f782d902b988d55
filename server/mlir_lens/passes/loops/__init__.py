"""Passes that change what a loop carries, or take work out of it."""
