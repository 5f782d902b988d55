"""The ways to remove a copy. Each keeps the program's meaning; `action` measures what it gains."""
