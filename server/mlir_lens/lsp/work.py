"""Gives the jobs their turns on the event loop. Messages come first, then requests, then background work."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from mlir_lens.pausing import Job

_Result = TypeVar("_Result")
# A message that arrives cuts a turn short, so this only bounds how long a timer or another job waits.
_TURN_SECONDS = 0.01
# An answer takes several rounds of the event loop to get out, and should not wait for a turn in each.
_LOOP_ROUNDS = 10
# Requests come in bursts, so background work does not start right after one.
_BURST_SECONDS = 0.005


class Outdated(JsonRpcException):
    CODE = types.LSPErrorCodes.ContentModified
    MESSAGE = "the document changed"


class _Waiting(NamedTuple):
    is_current: Callable[[], bool]
    ended: asyncio.Future[None]


class _Scheduler:
    def __init__(self) -> None:
        # Says whether messages wait. An edit among them would make the next turn a waste.
        self.has_messages: Callable[[], bool] = lambda: False
        self._jobs: dict[Job[Any], _Waiting] = {}
        self._requests: deque[Job[Any]] = deque()
        self._background: deque[Job[Any]] = deque()
        self._is_turn_due = False
        self._quiet_at = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    async def finish(self, job: Job[Any], is_current: Callable[[], bool], in_background: bool) -> None:
        """Returns when the job is done, or is no longer current."""
        queue = self._background if in_background else self._requests
        waiting = self._jobs[job] = _Waiting(is_current, asyncio.get_running_loop().create_future())
        queue.appendleft(job)
        try:
            if not in_background:
                self._turn(job)
            self._plan_turn()
            await waiting.ended
        finally:
            self._remove(job)
            if not in_background:
                self._quiet_at = perf_counter() + _BURST_SECONDS

    def _plan_turn(self) -> None:
        if self._jobs and not self._is_turn_due:
            self._is_turn_due = True
            asyncio.get_running_loop().call_soon(self._next_turn, _LOOP_ROUNDS)

    def _next_turn(self, rounds: int) -> None:
        if rounds:
            asyncio.get_running_loop().call_soon(self._next_turn, rounds - 1)
            return
        self._is_turn_due = False
        if not self._requests and (rest := self._quiet_at - perf_counter()) > 0:
            asyncio.get_running_loop().call_later(rest, self._plan_turn)
            return
        if (queue := self._requests or self._background) and not self.has_messages():
            job = queue[0]
            queue.rotate(-1)
            self._turn(job)
        self._plan_turn()

    def _turn(self, job: Job[Any]) -> None:
        while job.blocker and self._may_go_on(job):
            job = job.blocker
        if self._may_go_on(job):
            job.advance(_TURN_SECONDS)
            if not job.is_done:
                return
        self._remove(job)

    def _may_go_on(self, job: Job[Any]) -> bool:
        is_current, ended = self._jobs[job]
        return is_current() and not ended.cancelled()

    def _remove(self, job: Job[Any]) -> None:
        if waiting := self._jobs.pop(job, None):
            job.cancel()
            (self._requests if job in self._requests else self._background).remove(job)
            if not waiting.ended.done():
                waiting.ended.set_result(None)


scheduler = _Scheduler()


async def run_job(
    work: Callable[[], _Result], is_current: Callable[[], bool] = lambda: True, in_background: bool = False
) -> _Result:
    """Raises Outdated once `is_current` fails."""
    job = Job(work)
    await scheduler.finish(job, is_current, in_background)
    if job.is_cancelled or not is_current():
        raise Outdated
    return job.result()
