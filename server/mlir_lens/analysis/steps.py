"""Goes once its last callers have moved to `pausing.py`."""

from typing import TypeVar

_Result = TypeVar("_Result")


def finish(result: _Result) -> _Result:
    return result
