"""Completion and signature help, which work on text that is not valid yet."""
