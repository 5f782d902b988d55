"""Diagnostics: each source of them, and what gathers them."""
