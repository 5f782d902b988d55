"""Turns results into out-params: `plans` proves what can be, and `edits` writes it."""
