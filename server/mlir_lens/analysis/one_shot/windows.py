"""Finds the few pairs of a read and a write that are worth a close look.

A write can spoil a read only between the read's definition and the read itself, widened over loops
and branches. With writes numbered in text order that window is a run of bits, so whole sets of reads
and writes are compared by one `&`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from mlir_lens.analysis.one_shot.conflicts import Conflict, ConflictRules
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.ordering import BEFORE_ALL, Order, Ordering
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.nodes import Operand, Region, Value
from mlir_lens.pausing import checkpoint


class _Window(NamedTuple):
    """The writes `first:stop`, less those in `harmless`. The first four fields order windows."""

    stop: int
    first: int
    order: Order
    operand_index: int
    harmless: tuple[int, ...]
    read: Operand
    definitions: tuple[Value, ...]


def _bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Windows:
    def __init__(
        self,
        reads: list[Operand],
        writes: list[Operand],
        facts: TensorFacts,
        ordering: Ordering,
        rules: ConflictRules,
    ) -> None:
        self._facts, self._ordering, self._rules = facts, ordering, rules
        self.writes = sorted(writes, key=lambda write: (ordering.end(write.op), write.index))
        self._ends = [ordering.end(write.op) for write in self.writes]
        self.write_number = {write: number for number, write in enumerate(self.writes)}
        self._writers = {write.op for write in writes}
        self._reach = Memo(self._find_reach)
        self._spoilers = Memo(self._find_spoilers)
        self._windows = sorted(filter(None, map(self._window, reads)))
        self._read_number = {window.read: number for number, window in enumerate(self._windows)}
        self._stops = [window.stop for window in self._windows]
        self._earliest_from = [*accumulate([window.first for window in reversed(self._windows)], min)][::-1]

    def masks(self, read: Operand) -> tuple[int, int]:
        """The read's own bit, and the bits of the writes in its window."""
        number = self._read_number.get(read)
        if number is None:
            return 0, 0
        window = self._windows[number]
        cover = (1 << window.stop) - (1 << window.first)
        for harmless in window.harmless:
            cover &= ~(1 << harmless)
        return 1 << number, cover

    def first_conflict(self, reads: int, writes: int) -> Conflict | None:
        for write in _bits(writes):
            checkpoint()
            skipped = bisect_right(self._stops, write)
            for number in _bits(reads >> skipped):
                if self._earliest_from[skipped + number] > write:
                    break
                window = self._windows[skipped + number]
                if window.first <= write and write not in window.harmless:
                    conflict = self._rules.conflict(window.read, self.writes[write], window.definitions)
                    if conflict:
                        return conflict
        return None

    def _window(self, read: Operand) -> _Window | None:
        assert read.value
        checkpoint()
        definitions = self._facts.definitions(read.value)
        if not definitions:
            return None
        first, depth, harmless = self._spoilers[definitions]
        region, order = read.op.block.region, self._ordering.end(read.op)
        reach = self._reach[region]
        if loops := self._ordering.around(region).loops[depth:]:
            reach = max(reach, self._ordering.end(loops[0].op))
        if not reach and read in self.write_number:
            harmless += (self.write_number[read],)
        stop = bisect_right(self._ends, reach or order)
        while first in harmless:
            first += 1
        return _Window(stop, first, order, read.index, harmless, read, definitions) if first < stop else None

    def _find_spoilers(self, definitions: tuple[Value, ...]) -> tuple[int, int, tuple[int, ...]]:
        """The first write that may spoil these, their least loop depth, and the write that makes them."""
        ordering, starts, depths = self._ordering, [], []
        for value in definitions:
            _, loops, _, fork = ordering.around(value.block.region)
            starts.append(
                ordering.start(fork or value.op) if fork or value.is_argument else ordering.end(value.op)
            )
            depths.append(len(loops))
        makers = [link.operand for link in self._facts.sources(value)] if len(definitions) == 1 else []
        own = [use for use in makers if use in self.write_number and len(self._facts.access(use).links) == 1]
        return (
            bisect_left(self._ends, min(starts)),
            min(depths),
            tuple(map(self.write_number.__getitem__, own)),
        )

    def _find_reach(self, region: Region) -> Order:
        """The end of the outermost op around that forks or writes: its writes may precede a read within."""
        op = region.op
        if op.is_root:
            return BEFORE_ALL
        widens = op in self._writers or op is self._ordering.around(region).fork
        return self._reach[op.block.region] or (self._ordering.end(op) if widens else BEFORE_ALL)
