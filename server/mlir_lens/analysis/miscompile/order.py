"""The order in which ops really run.

MLIR's analysis misjudges it in four ways. It takes the ops in an unregistered op to be unordered. It knows
only the loops that have a bufferization model. It misses a cycle of blocks around a nested op. And it takes
a block's argument to be safe from writes in other blocks.
"""

from collections.abc import Container

from mlir_lens.analysis.miscompile import boxes
from mlir_lens.analysis.one_shot.conflicts import Conflict, ConflictRules
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.ordering import Ordering, Surroundings, exclude_each_other
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.unseen_accesses import WritesPartly
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.dominance import is_available, properly_dominates, reaches
from mlir_lens.ir.nodes import Operand, Operation, Region, Value


def repeats(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return flow is not None and flow.repeats(op) and flow.trip_count(op) not in (0, 1)


class RealOrdering(Ordering):
    """Good until the tree changes."""

    def __init__(self, facts: TensorFacts) -> None:
        self._facts = facts
        self.around = Memo(self._survey).__getitem__
        self.end = Memo(self._end).__getitem__

    def _survey(self, region: Region) -> Surroundings:
        around = super()._survey(region)
        is_missing = region not in around.loops[-1:] and repeats(region.op)
        return around._replace(loops=(*around.loops, region)) if is_missing else around


class RealConflicts(ConflictRules):
    """Only the definitions in `in_buffer` are in the buffer that is being checked."""

    in_buffer: Container[Value] = ()

    def conflict(self, read: Operand, write: Operand, definitions: tuple[Value, ...]) -> Conflict | None:
        for definition in definitions:
            if definition not in self.in_buffer or not may_run_after(definition, write.op):
                continue
            if read is write and _writes_one_place(write, definition):
                continue
            again = runs_again(write.op, read.op, definition)
            if read.op is write.op:
                now = read is not write and not self._is_elementwise_update(read, write)
            else:
                now = leads_to(write.op, read.op, definition)
            if (now or again) and not self._are_apart(read, write):
                return Conflict(definition, write, read, not now)
        return None


def _writes_one_place(write: Operand, definition: Value) -> bool:
    """Whether the op replaces the same elements whenever it runs after the definition, and reads none."""
    op, model = write.op, write.op.interface(WritesPartly)
    if op.regions:
        return bool(model and model.gap(write)) and not op.regions[0].arguments[write.index].uses
    is_store = boxes.place_at(write) is not None or bool(op.segment("indices"))
    where = op.operands[write.index + 1 :]
    return is_store and all(
        constant(use) is not None or _is_fixed(value_of(use), definition) for use in where
    )


def _is_fixed(value: Value, definition: Value) -> bool:
    """Whether the value changes only if the definition is made anew."""
    return value.block is definition.block or is_available(value, definition.op)


def may_run_after(definition: Value, op: Operation) -> bool:
    owner = definition.owner
    if not isinstance(owner, Operation):
        return owner.region.contains(op)
    if owner is op or owner.encloses(op) or exclude_each_other(op, owner):
        return False
    return not any(properly_dominates(it, owner) for it in (op, *op.ancestors()) if not it.is_root)


def leads_to(first: Operation, second: Operation, definition: Value) -> bool:
    """Whether `second` may follow `first` in the same iteration, with no `definition` between."""
    if first.encloses(second) or second.encloses(first):
        return True
    if is_available(definition, second) and not definition.block.region.contains(first):
        return False
    while not first.block.region.contains(second):
        region = first.block.region
        first = region.op
        if first.encloses(second):
            later = first.regions[region.index + 1 :]
            flow = first.interface(RegionFlow)
            return flow is not None and not flow.branches and any(other.contains(second) for other in later)
    while second.block.region is not first.block.region:
        second = second.block.region.op
    if first.block is second.block:
        return properly_dominates(first, second)
    return reaches(first.block, second.block, [definition.block])


def runs_again(first: Operation, second: Operation, definition: Value) -> bool:
    """Whether a loop or a cycle of blocks holds both ops, but not the definition."""
    op = first
    while not op.is_root:
        block, outer = op.block, op.block.region.op
        if len(block.region.blocks) > 1 and block.ancestor_of(second):
            is_inside = definition.block is block or (
                not definition.op.is_root and block.ancestor_of(definition.op) is not None
            )
            if not is_inside and reaches(block, block, [definition.block]):
                return True
        if outer.encloses(definition.op) or (outer is definition.op and definition.is_argument):
            return False
        if outer.encloses(second) and repeats(outer):
            return True
        op = outer
    return False


def misjudged_order(region: Region, facts: TensorFacts) -> str | None:
    """A clause on what MLIR gets wrong about the order of the region's own ops, if anything."""
    op = region.op
    if len(region.blocks) > 1:
        return "the analysis does not follow every way through the blocks"
    if op.parsed.generic and op.parsed.definition is None:
        return f"the analysis takes the ops inside {op.name} to run in no order"
    if not facts.model(op) and repeats(op):
        return f"the analysis does not know that {op.name} repeats"
    return None
