"""Eliminates a `tensor.empty`: `destinations` proves where it can be, and `action` writes it."""
