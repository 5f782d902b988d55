"""Aliasing, escapes and inferred effects of memrefs. Start at `program.memory_of`."""
