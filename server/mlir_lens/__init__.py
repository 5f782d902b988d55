"""A language server for MLIR that knows buffers."""

__version__ = "0.1.0"
