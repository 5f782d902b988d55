"""Long work is a generator that yields `None` about every millisecond, to be paused or dropped."""

from collections.abc import Generator
from typing import TypeVar

_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]

# How many ops to get through between pauses.
STRIDE = 64


def finish(steps: Steps[_Result]) -> _Result:
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
