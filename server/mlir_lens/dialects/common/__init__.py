"""Syntax and models that ops of several dialects share."""
