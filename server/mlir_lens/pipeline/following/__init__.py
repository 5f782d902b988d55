"""Runs the passes before bufferization with the user's tool, and relates the result to the source."""
