"""Lays a file out as MLIR prints it. Only blanks change, and none that has a meaning."""
