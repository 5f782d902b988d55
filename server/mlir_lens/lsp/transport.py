"""Reads messages from standard input in a thread, so that their arrival can interrupt a job.

pygls' own loop takes three turns of the event loop for a message, and keeps the last one's bytes, which may
be a whole file.
"""

import asyncio
import json
import os
import sys
from collections import deque
from collections.abc import AsyncIterator
from typing import Any, BinaryIO

from mlir_lens.pausing import interrupt
from mlir_lens.runtime import start_on_deep_stack

# Stands for a message that cannot be decoded.
NOT_JSON = object()
_END = object()


def _next_message(stream: BinaryIO) -> Any:
    length = 0
    while header := stream.readline():
        name, _, value = header.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit() and len(value) < 15:
            length = int(value)
        elif length and not header.strip():
            try:
                return json.loads(stream.read(length).decode(errors="surrogatepass"))
            # Besides bad syntax: bytes that are not UTF-8, a number of many digits, and very deep nesting.
            except (ValueError, RecursionError, MemoryError):
                return NOT_JSON
    return _END


class Inbox:
    def __init__(self) -> None:
        self._messages: deque[Any] = deque()

    def has_messages(self) -> bool:
        return bool(self._messages)

    async def __aiter__(self) -> AsyncIterator[list[Any]]:
        """Each message comes in a list to be taken out of, so that nothing here keeps it alive."""
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            # Python cannot shut down while a thread holds the lock of `sys.stdin`.
            stream = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
            has_ended = False
            while not has_ended and not loop.is_closed():
                taken = [_next_message(stream)]
                has_ended = taken[0] is _END
                self._messages.append(taken)
                interrupt()
                loop.call_soon_threadsafe(arrived.set)

        start_on_deep_stack(read)
        while True:
            await arrived.wait()
            arrived.clear()
            while self._messages:
                if (taken := self._messages.popleft())[0] is _END:
                    return
                yield taken
                # A request's handler starts in the next turn, and has to see the text before the next edit.
                await asyncio.sleep(0)
