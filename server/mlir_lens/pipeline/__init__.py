"""Passes that others run: their dumps, what each changed, and the IR that reaches bufferization."""
