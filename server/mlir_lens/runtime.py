"""Interpreter settings for a process that holds large, long-lived trees."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
# Regions may nest 1,000 deep, at about ten frames a level.
_MOST_FRAMES = 30_000
# Over 4 KiB a frame. Only the pages that are used take memory.
_STACK_BYTES = 128 * 1024**2


def tune_interpreter() -> None:
    sys.setrecursionlimit(_MOST_FRAMES)
    # Reading allocates much and frees little, so frequent collections would only rescan it.
    gc.set_threshold(500_000, 5, 5)


def start_on_deep_stack(work: Callable[[], None]) -> threading.Thread:
    """A thread in which any recursion ends in RecursionError before it overflows the C stack.

    A call through `sum`, a generator or `__missing__` uses that stack, and a main thread has 1 to 16 MiB.
    """

    def run() -> None:
        threading.stack_size(0)
        work()

    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def on_deep_stack(work: Callable[[], _Result]) -> _Result:
    results: list[_Result] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = start_on_deep_stack(attempt)
    while thread.is_alive():
        # On Windows, Ctrl-C does not interrupt a wait that has no timeout.
        thread.join(0.2)
    if errors:
        raise errors[0]
    return results[0]
