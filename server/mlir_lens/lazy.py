"""An attribute that is worked out when it is first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class lazy(Generic[_Value]):
    """As `cached_property`, which in Python 3.11 holds a lock that a paused job would never give back."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _: object = None) -> _Value:
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))  # type: ignore[no-any-return]
