"""Edits the IR itself, and turns what changed into text edits at the end."""
