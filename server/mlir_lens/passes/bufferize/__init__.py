"""One-Shot Bufferize: the rewrite from tensors to memrefs."""
