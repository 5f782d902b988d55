"""Rewrites tensor IR to memref IR as text. What is particular to an op stands beside its model."""
