"""Optimize memory: the order of its steps, their proof and measure, and the report."""
