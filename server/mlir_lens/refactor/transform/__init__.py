"""Runs a transform sequence on the payload that stands in the same chunk."""
