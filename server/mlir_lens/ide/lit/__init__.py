"""Lit tests: their CHECK lines, and running them."""
