"""The ways to remove a copy. Each keeps the program's meaning; `remove_copy` measures what it gains."""
