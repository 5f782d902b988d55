"""Where ops stand: their order, and the loops and branches around them."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.dominance import properly_dominates
from mlir_lens.ir.nodes import Block, Operation, Region

# Sorts ops as MLIR holds them: the `order` of each op on the way down, and the number of each region.
Order = tuple[Any, ...]
BEFORE_ALL: Order = ()
AFTER_ALL: Order = (inf,)


class Surroundings(NamedTuple):
    # How the order of each op in the region starts.
    base: Order
    # The regions that repeat, outermost first, this one included.
    loops: tuple[Region, ...]
    parallel: Region | None
    # The outermost op with several regions or blocks. Outside one, text order is the order of running.
    fork: Operation | None


class Ordering:
    def __init__(self, facts: TensorFacts) -> None:
        self._facts = facts
        kept = facts.store.until_any_change
        self.around: Callable[[Region], Surroundings] = kept(Memo(self._survey)).__getitem__
        # Sorts ops as a post-order walk does.
        self.end: Callable[[Operation], Order] = kept(Memo(self._end)).__getitem__

    def _survey(self, region: Region) -> Surroundings:
        op = region.op
        if op.is_root:
            return Surroundings((), (), None, None)
        base, loops, parallel, fork = self.around(op.block.region)
        flow = op.interface(RegionFlow)
        is_moved = flow and flow.writes_first_region_last and not op.parsed.generic
        base += (op.order, -1 if is_moved and region is op.regions[-1] else region.index)
        if flow and self._facts.model(op) and flow.repeats(op):
            loops += (region,)
            parallel = region if flow.is_parallel(op) else parallel
        forks = len(op.regions) > 1 or len(region.blocks) > 1
        return Surroundings(base, loops, parallel, fork or (op if forks else None))

    def start(self, op: Operation) -> Order:
        return (*self.around(op.block.region).base, op.order)

    def _end(self, op: Operation) -> Order:
        return (*self.around(op.block.region).base, op.order, inf)


def _is_unordered(block: Block) -> bool:
    """In a graph region MLIR takes every op to come before every other, and before itself."""
    op = block.region.op
    is_unregistered = op.parsed.generic and op.parsed.definition is None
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
