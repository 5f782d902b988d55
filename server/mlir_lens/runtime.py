"""Interpreter settings for a process that holds large, long-lived trees."""

import gc
import sys


def tune_interpreter() -> None:
    # Regions may nest 1,000 deep, at about ten frames a level.
    sys.setrecursionlimit(30_000)
    # Reading allocates much and frees little, so frequent collections would only rescan it.
    gc.set_threshold(500_000, 5, 5)
