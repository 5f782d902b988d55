"""Text as lines, positions in it, and edits. Knows nothing of MLIR."""
