"""Text to IR. Reading never fails: a broken or unknown op costs that op alone."""
