"""Runs long work in slices on the event loop, so that requests get in between."""

import asyncio
from collections.abc import Callable
from itertools import count
from time import perf_counter
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from mlir_lens.lsp.protocol import LensProtocol
from mlir_lens.pausing import Job

_Result = TypeVar("_Result")
_SLICE_SECONDS = 0.004
_PAUSE_SECONDS = 0.001
_QUIET_SECONDS = 0.5
_tokens = count()


class Outdated(JsonRpcException):
    CODE = types.LSPErrorCodes.ContentModified
    MESSAGE = "the document changed"


class _Progress:
    def __init__(self, protocol: LensProtocol, title: str) -> None:
        self._protocol = protocol
        self._token = f"mlir-lens/{next(_tokens)}"
        self._begun = self._ended = False
        params = types.WorkDoneProgressCreateParams(self._token)
        protocol.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params, lambda _: self._begin(title))

    def _begin(self, title: str) -> None:
        self._begun = True
        self._send({"kind": "begin", "title": title})
        if self._ended:
            self.end()

    def end(self) -> None:
        self._ended = True
        if self._begun:
            self._send({"kind": "end"})

    def _send(self, value: dict[str, str]) -> None:
        self._protocol.send_notification(types.PROGRESS, {"token": self._token, "value": value})


async def run_job(
    work: Callable[[], _Result],
    is_current: Callable[[], bool] = lambda: True,
    progress_to: LensProtocol | None = None,
) -> _Result:
    """Raises Outdated once `is_current` fails. With `progress_to`, slow work is shown as progress."""
    job, progress, started = Job(work), None, perf_counter()
    try:
        while is_current():
            job.advance(_SLICE_SECONDS)
            if job.is_done:
                return job.result()
            if progress_to and progress is None and perf_counter() - started > _QUIET_SECONDS:
                progress = _Progress(progress_to, "Analysing MLIR")
            # Reading one message takes several turns of the loop, so a bare yield would starve it.
            await asyncio.sleep(_PAUSE_SECONDS)
        raise Outdated
    finally:
        job.cancel()
        if progress:
            progress.end()
