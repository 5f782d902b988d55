"""Declarative assembly formats."""
