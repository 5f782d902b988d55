"""Passes from IR to IR. Each works through a `Rewriter` and knows nothing of text."""
