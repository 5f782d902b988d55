"""Turns results into out-params: `plans` proves that it can be done, and `conversion` does it."""
