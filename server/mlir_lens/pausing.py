"""The one place where long work is paused or cancelled.

Analyses and passes are plain functions that call `checkpoint()` in their loops. The server runs each as a
`Job`, which has a thread only so that it has a stack to come back to. One thread runs at a time, and another
gets its turn only at a checkpoint, so nothing needs a lock. Outside a job a checkpoint does nothing.

Other requests are served at a checkpoint, and the job may never go on. So whatever others can see must be
whole there: build a result in local variables, and store it when it is done.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from math import inf
from time import perf_counter
from typing import Any, Generic, TypeVar

from mlir_lens.runtime import start_on_deep_stack

_Result = TypeVar("_Result")

_running: "Job[Any] | None" = None
_pause_at = inf
_holders: "dict[Hashable, Job[Any]]" = {}


class Cancelled(BaseException):
    """Unwinds a job from its checkpoint. It is no `Exception`, so nothing catches it by accident."""


def checkpoint() -> None:
    """Cheap enough to call for every op. Never call it under a lock."""
    if perf_counter() >= _pause_at and _running:
        _running.pause()


def interrupt() -> None:
    """Makes the job that is running pause at its next checkpoint. Any thread may call this."""
    global _pause_at
    _pause_at = 0


@contextmanager
def taking_turns(task: Hashable) -> Iterator[None]:
    """Jobs that come here with one task do so one after another, so that only the first has to do it."""
    job = _running if _running and not _running.is_cancelled else None
    while job and _holders.get(task, job) is not job:
        job.awaited = task
        job.pause()
    if job is None or task in _holders:
        yield
        return
    _holders[task], job.awaited = job, None
    try:
        yield
    finally:
        del _holders[task]


class Job(Generic[_Result]):
    """A call that goes on only while `advance` waits for it."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self.is_done = self.is_cancelled = False
        self.awaited: Hashable = None
        self._work = work
        self._thread: _Thread | None = None
        self._result: _Result
        self._error: BaseException | None = None

    @property
    def blocker(self) -> "Job[Any] | None":
        """The job that has to go on before this one can."""
        return _holders.get(self.awaited)

    def advance(self, seconds: float) -> None:
        """Run to the end, or to the first checkpoint after this time."""
        global _running, _pause_at
        thread = self._thread = self._thread or (_idle.pop() if _idle else _Thread())
        _running, _pause_at = self, perf_counter() + seconds
        thread.take_turn(self._run)
        _running, _pause_at = None, inf
        if self.is_done:
            _idle.append(thread)

    def cancel(self) -> None:
        """When this returns, the job's `finally` blocks have run."""
        self.is_cancelled = self.is_cancelled or not self.is_done
        if self._thread and not self.is_done:
            self.advance(inf)

    def result(self) -> _Result:
        """What the call returned. If it raised, this raises the same."""
        if self._error:
            raise self._error
        return self._result

    def pause(self) -> None:
        assert self._thread
        # A job that is being unwound has to get to its end.
        if self.is_cancelled:
            return
        self._thread.end_turn()
        if self.is_cancelled:
            raise Cancelled

    def _run(self) -> None:
        try:
            self._result = self._work()
        except BaseException as error:
            self._error = error
        self.is_done = True


class _Thread:
    """Runs one job after another. Each of the two locks is a signal from one side to the other."""

    def __init__(self) -> None:
        self._begin, self._end = threading.Lock(), threading.Lock()
        self._begin.acquire()
        self._end.acquire()
        self._next: list[Callable[[], None]] = []
        start_on_deep_stack(self._serve)

    def take_turn(self, run: Callable[[], None]) -> None:
        """`run` starts now, unless it has started before and only paused."""
        self._next = [run]
        self._begin.release()
        self._end.acquire()
        self._next = []

    def end_turn(self) -> None:
        self._end.release()
        self._begin.acquire()

    def _serve(self) -> None:
        self._begin.acquire()
        while True:
            self._next[0]()
            self.end_turn()


_idle: list[_Thread] = []
