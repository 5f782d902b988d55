"""MLIR's `-eliminate-empty-tensors`, for predicting it.

Like that pass, it proves little and may add copies. The refactoring `eliminateEmpty` is the careful one.
"""

from collections.abc import Iterator, Sequence

from mlir_lens.analysis.bufferization import Bufferization, bufferization_of
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.options import Options
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import Subset, SubsetInsertion
from mlir_lens.ir.attributes import is_true
from mlir_lens.ir.dominance import is_available, properly_dominates
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.store import program_order
from mlir_lens.ir.types import element_of
from mlir_lens.passes.copies.final_places import Redirection
from mlir_lens.passes.copies.redirection import take_place
from mlir_lens.passes.cse import effects_within
from mlir_lens.passes.empties import is_empty
from mlir_lens.passes.motion.reordering import ops_between
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.names import stem_of
from mlir_lens.rewrite.rewriter import Rewriter

# The pass makes an analysis of its own, whatever the options of the bufferization that follows.
OPTIONS = Options(
    allow_return_allocs_from_loops=True, bufferize_function_boundaries=True, allow_unknown_ops=True
)


def eliminate_empty_tensors(rewriter: Rewriter, target: Operation) -> list[Operation]:
    """For a valid function or module. Returns the insertions whose source is now computed in its place."""
    analysis = bufferization_of(target, OPTIONS)
    found = [(op, model.inserted(op)) for op in target.walk() if (model := op.interface(SubsetInsertion))]
    # The decisions are those of the program as it was.
    insertions = [
        (source, place, [*_uses_of_empties(analysis, source)])
        for _, (source, place) in found
        if source.is_tensor and analysis.decisions.in_place(source)
    ]
    served: dict[Operation, None] = {}
    with rewriter.together():
        for source, place, uses in insertions:
            checkpoint()
            for use in uses:
                if _eliminate(rewriter, use, source, place):
                    served[source.op] = None
    return [*served]


def _uses_of_empties(analysis: Bufferization, source: Operand) -> Iterator[Operand]:
    """For each `tensor.empty` whose whole buffer may reach the source, the use by which it does."""
    uses, seen = [source], set()
    while uses:
        value = value_of(use := uses.pop())
        if value not in seen:
            seen.add(value)
            if value.defining_op and is_empty(value.op):
                yield use
            elif analysis.facts.model(value.op):
                uses += [
                    link.operand for link in analysis.facts.sources(value) if _is_followed(analysis, link)
                ]


def _is_followed(analysis: Bufferization, link: Link) -> bool:
    origin_of = analysis.decisions.representative
    keeps_type = link.operand.type == link.value.type or link.value.op.name == "tensor.cast"
    return keeps_type and link.equivalent and all(origin_of(a) is origin_of(b) for a, b in link.provided)


def _eliminate(rewriter: Rewriter, use: Operand, source: Operand, place: Subset) -> bool:
    empty, insertion, container = value_of(use), source.op, value_of(place.container)
    if not empty.defining_op or not is_empty(empty.op) or (container is empty and place.slice is None):
        return False
    if is_memref(container) and not is_true(insertion.attributes.get("restrict")):
        return False
    if empty.type and container.type and element_of(empty.type) != element_of(container.type):
        return False
    needed = [value_of(other) for other in insertion.operands if other.index != source.index]
    anchor = _insertion_point(empty.op, use.op, needed)
    if anchor is None:
        if (moved := _to_move(needed, use.op)) is None:
            return False
        anchor = use.op
        for op in moved:
            rewriter.before(anchor).put(op)
    take_place(rewriter, Redirection(use, source, place, anchor, ()), anchor, stem_of(empty, "place"))
    return True


def _insertion_point(empty: Operation, user: Operation, needed: Sequence[Value]) -> Operation | None:
    """The first that works of the empty's own place and the places just after the needed values."""
    for value in [None, *needed]:
        if value is None or value.is_argument:
            point = value.block.ops[0] if value else empty
        else:
            ops = value.block.ops
            point = ops[len(ops_between(ops[0], value.op)) + 1]
        comes_first = point is user or point.encloses(user) or properly_dominates(point, user)
        if comes_first and all(is_available(other, point) for other in needed):
            return point
    return None


def _to_move(needed: Sequence[Value], user: Operation) -> list[Operation] | None:
    """The ops that define the values too late, with what they need in turn, if all may go before `user`."""
    moved: dict[Operation, None] = {}
    pending = [*needed]
    while pending:
        value = pending.pop()
        op = value.op
        if op in moved or is_available(value, user):
            continue
        if value.is_argument or op is user or op.block is not user.block or effects_within(op) != []:
            return None
        if not all(inner.has("ConditionallySpeculatable") for inner in op.walk()):
            return None
        moved[op] = None
        given = (value_of(use) for inner in op.walk() for use in inner.operands)
        pending += [it for it in given if it.op is not op and not op.encloses(it.op)]
    return sorted(moved, key=program_order)
