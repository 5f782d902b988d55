"""The transform dialect and its extensions."""
