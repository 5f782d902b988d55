"""Finds invalid IR. It reports only what is certain, and one error for one fault."""
