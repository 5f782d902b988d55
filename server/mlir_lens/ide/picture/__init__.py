"""The memory picture."""
