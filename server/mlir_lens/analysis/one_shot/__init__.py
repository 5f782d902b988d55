"""One-Shot Bufferize's analysis: the same decisions, made group by group and only when asked for."""
