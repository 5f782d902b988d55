"""Bufferizing as a code action, and of whole files."""
