"""Allocations and copies in words: sizes, reasons, hints, lenses and reports."""
