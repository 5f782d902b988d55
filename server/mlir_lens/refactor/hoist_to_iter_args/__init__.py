"""Carries a round trip in iter_args: `round_trips` finds and proves it, and `action` writes it."""
