"""Fixes for memory bugs, and ways to hold less memory."""
