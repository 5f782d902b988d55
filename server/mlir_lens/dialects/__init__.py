"""All that is particular to an op: its table entry, syntax, effects and bufferization model."""
