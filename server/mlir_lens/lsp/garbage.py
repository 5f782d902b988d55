"""Collects old garbage only while the server is idle. With large trees, that stops everything for a while."""

import asyncio
import gc
from collections.abc import Callable

_YOUNG_OBJECTS = 100_000
_NEVER = 1 << 30
_QUIET_SECONDS = 2.0
# Each young collection leaves up to `_YOUNG_OBJECTS` behind.
_MOST_YOUNG_COLLECTIONS = 5


class Collector:
    """A tree is full of cycles, so only a collection frees it."""

    def __init__(self) -> None:
        self.has_dropped_trees = False
        self.was_busy = False

    async def run(self, is_idle: Callable[[], bool]) -> None:
        gc.set_threshold(_YOUNG_OBJECTS, _NEVER, _NEVER)
        while True:
            self.was_busy = False
            await asyncio.sleep(_QUIET_SECONDS)
            is_due = self.has_dropped_trees or gc.get_count()[1] > _MOST_YOUNG_COLLECTIONS
            if is_due and is_idle() and not self.was_busy:
                self.has_dropped_trees = False
                gc.collect()
