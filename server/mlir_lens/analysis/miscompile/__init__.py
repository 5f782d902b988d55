"""Valid programs that One-Shot Bufferize accepts and then gets wrong."""
