- id: mlir-lens-check
  name: mlir-lens check
  description: Report invalid IR and bufferization problems in MLIR files.
  entry: mlir-lens check
  language: python
  files: \.(mlir|ttir|ttgir)$
