"""How control moves through an op's regions, and from block to block."""

from collections.abc import Sequence
from math import prod

from mlir_lens.interfaces.indices import Mixed
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.remembered import per_region


class RegionFlow(Interface):
    """The defaults describe an op that runs its regions once."""

    # At most one of the regions runs.
    branches = False
    # Whether the custom syntax has the op's first region at the end.
    writes_first_region_last = False

    def repeats(self, op: Operation) -> bool:
        return False

    def entering(self, op: Operation) -> Sequence[Operand]:
        """The operands that become the arguments of a region that runs once."""
        return ()

    def is_parallel(self, op: Operation) -> bool:
        """Whether several runs of the region may be under way at once."""
        return False

    def trip_count(self, op: Operation) -> int | None:
        """How often a region that repeats runs, if the text tells."""
        return None


class CountedLoop(Interface):
    """The body's arguments are the counters and then what is carried, which the last operands start."""

    def steps(self, op: Operation) -> Sequence[Mixed]:
        """One for each counter."""
        raise NotImplementedError


class Branch(Interface):
    def forwarded(self, op: Operation, successor: int) -> Sequence[Operand]:
        """The operands that become the arguments of a successor."""
        raise NotImplementedError


@per_region
def _jumps(region: Region) -> dict[Block | None, list[Sequence[Operand]]]:
    passed: dict[Block | None, list[Sequence[Operand]]] = {}
    for op in (op for block in region.blocks for op in block.ops if op.is_read and op.parsed.successors):
        if branch := op.interface(Branch):
            for number, label in enumerate(op.parsed.successors):
                passed.setdefault(region.block_named(label), []).append(branch.forwarded(op, number))
    return passed


def incoming(argument: Value) -> list[Operand]:
    """The operands of the branches that supply a block argument."""
    passed = _jumps(argument.block.region).get(argument.block, ()) if argument.block.label else ()
    return [operands[argument.index] for operands in passed if argument.index < len(operands)]


def trips(lower: int | None, upper: int | None, step: int | None) -> int | None:
    if lower is None or upper is None or step is None or step <= 0:
        return None
    return max(0, -((lower - upper) // step))


def nested_trips(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else prod(count or 0 for count in counts)
