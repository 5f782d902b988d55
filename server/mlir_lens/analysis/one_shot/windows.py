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
from mlir_lens.analysis.one_shot.places import Places
from mlir_lens.ir.nodes import Operand, Operation, Value


class _Window(NamedTuple):
    """The writes `first:stop`, less those in `harmless`."""

    stop: int
    first: int
    place: int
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
        places: Places,
        rules: ConflictRules,
    ) -> None:
        self._facts, self._places, self._rules = facts, places, rules
        placed = sorted([(places.end(write.op), write.index, write) for write in writes], key=lambda p: p[:2])
        self._ends = [end for end, _, _ in placed]
        self.writes = [write for _, _, write in placed]
        self.write_number = {write: number for number, write in enumerate(self.writes)}
        self._enclosing_writers = {write.op for write in writes if write.op.regions}
        found = [window for read in reads if (window := self._window(read))]
        self._windows = sorted(found, key=lambda window: window[:4])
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
        definitions = self._facts.definitions(read.value)
        if not definitions:
            return None
        places, reader = self._places, read.op
        place = places.end(reader)
        around = self._repeating_or_writing(read, definitions)
        first = bisect_left(self._ends, min(map(self._earliest_spoiler, definitions)))
        stop = bisect_right(self._ends, max(map(places.end, around)) if around else place)
        harmless = [] if around or read not in self.write_number else [self.write_number[read]]
        if len(definitions) == 1:
            for link in self._facts.sources(definitions[0]):
                if link.operand in self.write_number and len(self._facts.access(link.operand).links) == 1:
                    harmless.append(self.write_number[link.operand])
        if stop - first <= sum(first <= number < stop for number in set(harmless)):
            return None
        return _Window(stop, first, place, read.index, tuple(harmless), read, definitions)

    def _earliest_spoiler(self, definition: Value) -> int:
        places = self._places
        if fork := places.around(definition.block.region).fork:
            return places.start(fork)
        return places.start(definition.op) if definition.is_argument else places.end(definition.op)

    def _repeating_or_writing(self, read: Operand, definitions: tuple[Value, ...]) -> list[Operation]:
        """The ops around the read whose writes may come before it though they stand after it."""
        around = self._rules.loops_between(read, definitions)
        if fork := self._places.around(read.op.block.region).fork:
            around.append(fork)
        op = read.op.block.region.op
        while not op.is_root:
            if op in self._enclosing_writers:
                around.append(op)
            op = op.block.region.op
        return around
