"""Decides when to collect garbage. With large trees, that stops everything for a while."""

import asyncio
import gc
import sys
from collections.abc import Callable

_QUIET_SECONDS = 2.0
# These count the allocator's blocks. An op takes about a hundred, with all that is known of it.
_QUICK_TO_COLLECT = 300_000
_GROWTH_WHEN_IDLE = 2_000_000
_GROWTH_WHEN_BUSY = 8_000_000


class Collector:
    """The server runs with automatic collection off. A tree is full of cycles, so only this frees one."""

    def __init__(self) -> None:
        self.has_closed_files = False
        self.was_busy = False

    async def run(self, is_idle: Callable[[], bool]) -> None:
        at_start = settled = sys.getallocatedblocks()
        has_worked = False
        while True:
            self.was_busy = False
            await asyncio.sleep(_QUIET_SECONDS)
            has_worked |= self.was_busy
            blocks = sys.getallocatedblocks()
            is_quick = has_worked and blocks - at_start < _QUICK_TO_COLLECT
            is_worthwhile = (is_quick or blocks - settled > _GROWTH_WHEN_IDLE) and not self.was_busy
            is_urgent = blocks - settled > max(_GROWTH_WHEN_BUSY, settled) or (
                is_quick and self.has_closed_files
            )
            if is_urgent or (is_idle() and (is_worthwhile or self.has_closed_files)):
                self.has_closed_files = has_worked = False
                gc.collect()
                settled = sys.getallocatedblocks()
