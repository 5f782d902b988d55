"""The printer: the only code that builds MLIR text."""
