"""How remembered results learn that they are out of date. `remembered.py` is the way to use this.

While a result is worked out it is the *reader*, and whatever it reads takes note of that. A change to the
tree drops what is kept about the ops near it, then the readers of that, and so on. Nothing is worked out
again until it is asked for.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from mlir_lens.pausing import checkpoint

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

# A result: the table that has it, and its key there.
Reader = tuple["Table[Any, Any]", Any]


class _Context(threading.local):
    """Each job has its own, so one can be paused in the middle of a result."""

    reader: Reader | None = None

    def __init__(self) -> None:
        # The results that are being worked out, among those that may turn out to rest on themselves.
        self.under_way: set[Hashable] = set()


context = _Context()


class Table(dict[_Key, _Value]):
    """Results by key, and who has read each. A key may have readers and no result."""

    __slots__ = ("readers",)
    # A table is part of a reader's name, so it is equal only to itself.
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self) -> None:
        self.readers: dict[Hashable, set[Reader]] = {}

    def note_read(self, key: Hashable) -> None:
        if reader := context.reader:
            if readers := self.readers.get(key):
                readers.add(reader)
            else:
                self.readers[key] = {reader}

    def work_out(self, key: _Key, compute: Callable[..., _Value], *arguments: Any) -> _Value:
        """Store what `compute` gives, which then rests on all that it read."""
        outer, context.reader = context.reader, (self, key)
        try:
            return self.setdefault(key, compute(*arguments))
        finally:
            context.reader = outer

    def forget(self, key: _Key) -> Iterable[Reader]:
        """Returns the results that have to go with it."""
        self.pop(key, None)
        return self.readers.pop(key, ())


@contextmanager
def reading_for(reader: Reader | None) -> Iterator[None]:
    outer, context.reader = context.reader, reader
    try:
        yield
    finally:
        context.reader = outer


@contextmanager
def under_way(key: Hashable) -> Iterator[None]:
    context.under_way.add(key)
    try:
        yield
    finally:
        context.under_way.discard(key)


def drop(results: Iterable[Reader], may_pause: bool = False) -> None:
    pending = [*results]
    while pending:
        table, key = pending.pop()
        pending += table.forget(key)
        if may_pause:
            checkpoint()


class Memo(Table[_Key, _Value]):
    """A table that fills itself. A hit costs one dictionary look-up, and so is not noted as a read."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[_Key], _Value]) -> None:
        self.readers = {}
        self._compute = compute

    def __missing__(self, key: _Key) -> _Value:
        value = self[key] = self._compute(key)
        return value
