"""What releases before and after MLIR 22 spell differently."""
