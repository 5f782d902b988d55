"""Rewrites that save copies and memory. None changes what is computed, or in which order it is summed.

They are found from the uses of values alone, with no One-Shot decision, so that a whole function can be
planned in one sweep. `refactor/optimize` proves and measures the result.
"""
