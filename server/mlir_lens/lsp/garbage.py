"""Collects old garbage when the server is idle, if it can wait. With large trees, that takes long."""

import asyncio
import gc
import sys
from collections.abc import Callable

_YOUNG_OBJECTS = 100_000
_NEVER = 1 << 30
_QUIET_SECONDS = 2.0
# How far the count of allocated blocks may grow before it is worth a collection: when idle, and when busy.
_GROWTH_WHEN_IDLE = 500_000
_GROWTH_WHEN_BUSY = 6_000_000


class Collector:
    """A tree is full of cycles, so only a collection frees it."""

    def __init__(self) -> None:
        self.has_dropped_trees = False
        self.was_busy = False

    async def run(self, is_idle: Callable[[], bool]) -> None:
        gc.set_threshold(_YOUNG_OBJECTS, _NEVER, _NEVER)
        settled = sys.getallocatedblocks()
        while True:
            self.was_busy = False
            await asyncio.sleep(_QUIET_SECONDS)
            growth = sys.getallocatedblocks() - settled
            is_due = self.has_dropped_trees or growth > _GROWTH_WHEN_IDLE
            if (is_due and is_idle() and not self.was_busy) or growth > max(_GROWTH_WHEN_BUSY, settled):
                self.has_dropped_trees = False
                gc.collect()
                settled = sys.getallocatedblocks()
