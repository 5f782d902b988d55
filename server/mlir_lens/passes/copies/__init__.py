"""The ways to remove a copy. Each keeps the meaning of the tensor program."""
