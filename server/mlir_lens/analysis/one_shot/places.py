"""Where ops stand: their order, and the loops and branches around them. Good for one revision."""

from collections.abc import Callable
from typing import NamedTuple

from mlir_lens.analysis.memo import Memo
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.dominance import properly_dominates
from mlir_lens.ir.nodes import Block, Operation, Region

_COLUMN_BITS = 32


class Surroundings(NamedTuple):
    # What to add to a place within the region to get its place in the chunk.
    base: int
    # The regions that repeat, outermost first, this one included.
    loops: tuple[Region, ...]
    parallel: Region | None
    # The outermost op with several regions or blocks. Outside one, text order is the order of running.
    fork: Operation | None


def _place(line: int, column: int) -> int:
    return (line << _COLUMN_BITS) + column


def _reordering(region: Region) -> int:
    """How far a region moves when the last one, a switch's default, is put before the others."""
    first, last = region.op.regions[0], region.op.regions[-1]
    opening = _place(last.offset, last.column)
    if region is last:
        return _place(first.offset, first.column) - opening
    return _place(last.offset + last.height, last.end_column) - opening


class Places:
    """A place is a number that orders ops as MLIR holds them, which is almost always as in the text."""

    def __init__(self, facts: TensorFacts) -> None:
        self._facts = facts
        self.around: Callable[[Region], Surroundings] = Memo(self._survey).__getitem__
        # Orders ops as a post-order walk does.
        self.end: Callable[[Operation], int] = Memo(self._end).__getitem__

    def _survey(self, region: Region) -> Surroundings:
        op = region.op
        if op.is_root:
            return Surroundings(0, (), None, None)
        base, loops, parallel, fork = self.around(op.block.region)
        base += _place(op.offset + region.offset, 0)
        flow = op.interface(RegionFlow)
        if flow and flow.writes_first_region_last and not op.shape.generic:
            base += _reordering(region)
        if flow and self._facts.model(op) and flow.repeats(op):
            loops += (region,)
            parallel = region if flow.is_parallel(op) else parallel
        forks = len(op.regions) > 1 or len(region.blocks) > 1
        return Surroundings(base, loops, parallel, fork or (op if forks else None))

    def start(self, op: Operation) -> int:
        return self.around(op.block.region).base + (op.offset << _COLUMN_BITS) + op.column

    def _end(self, op: Operation) -> int:
        return self.around(op.block.region).base + (op.offset + op.height << _COLUMN_BITS) + op.end_column


def _is_unordered(block: Block) -> bool:
    """In a graph region MLIR takes every op to come before every other, and before itself."""
    op = block.region.op
    is_unregistered = op.shape.generic and op.shape.definition is None
    return len(block.region.blocks) == 1 and (op.is_root or is_unregistered or op.has("HasOnlyGraphRegion"))


def happens_before(first: Operation, second: Operation) -> bool:
    """Whether `first`, or an op around it, has finished whenever `second` starts."""
    while not first.is_root and not first.encloses(second):
        if properly_dominates(first, second) or (
            _is_unordered(first.block) and first.block.ancestor_of(second)
        ):
            return True
        first = first.block.region.op
    return False


def exclude_each_other(first: Operation, second: Operation) -> bool:
    """Whether the two are in different branches of one op."""
    while not first.is_root:
        region = first.block.region
        first = region.op
        flow = first.interface(RegionFlow)
        if flow and flow.branches and first.encloses(second):
            return not region.contains(second)
    return False
