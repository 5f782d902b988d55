"""The one exception that blames the user's file. Any other is a fault of ours, and is logged as that."""


class InvalidIR(Exception):
    """The IR lacks something that all valid IR has, as is common while the user types."""
