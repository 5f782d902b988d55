"""Whether ops can run earlier in their block, and what has to come along."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence

from mlir_lens.analysis.assumptions import find_assumptions
from mlir_lens.analysis.memory.facts import Access
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.standard_models import Allocating
from mlir_lens.interfaces.subsets import SubsetInsertion
from mlir_lens.ir.dominance import is_available, is_before
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.ir.remembered import per_function
from mlir_lens.passes.motion.speculation import cannot_fail
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.tree import by_order

# More would be a new schedule, and no longer an edit that a reader can check.
_MOST_MOVED = 24


def ops_between(first: Operation, last: Operation) -> Sequence[Operation]:
    """Of one block, from `first` up to but not including `last`."""
    ops = first.block.ops
    return ops[bisect_left(ops, first.order, key=by_order) : bisect_left(ops, last.order, key=by_order)]


def needed_before(anchor: Operation, values: Iterable[Value | None]) -> list[Operation]:
    """The ops of the anchor's block that have to move in front of it to define `values` there, in order."""
    late = [value for value in values if value and not is_available(value, anchor)]
    if stranger := next((v for v in late if v.is_argument or v.block is not anchor.block), None):
        raise Declined(f"{stranger.name} is not yet known at {described(anchor)}.")
    return with_inputs(anchor, [value.op for value in late])


def with_inputs(anchor: Operation, ops: Iterable[Operation]) -> list[Operation]:
    """Later ops of the anchor's block with those between that they need, in order. All can go before it."""
    moved = [*dict.fromkeys(ops)]
    for op in moved:
        if op is anchor:
            raise Declined(f"What would have to come first depends on {described(anchor)}.")
        if len(moved) > _MOST_MOVED:
            raise Declined(f"More than {_MOST_MOVED} ops would have to move.")
        _require_movable(op)
        given = (use.value.defining_op for inner in op.walk() for use in inner.operands if use.value)
        for source in given:
            if (
                source
                and source.block is anchor.block
                and not is_before(source, anchor)
                and source not in moved
            ):
                moved.append(source)
    moved.sort(key=by_order)
    if risky := [op for op in moved if not cannot_fail(op)]:
        require_reached(anchor, risky[-1])
    return moved


def _require_movable(op: Operation) -> None:
    if op.has("Terminator"):
        raise Declined(f"{described(op, True)} ends its block, so it cannot move.")
    for access in _accesses([op]):
        what = "effects that are not known" if access.kind == "unknown" else "effects on memory or output"
        raise Declined(f"{described(access.op, True)} has {what}, so it cannot move.")


def _accesses(ops: Iterable[Operation]) -> Iterator[Access]:
    """Those whose order matters, which that of an allocation does not."""
    accesses = (access for op in ops for access in memory_of(op).accesses(op) if access.kind != "allocate")
    return (access for access in accesses if not _works_on_tensors_alone(access.op))


def _works_on_tensors_alone(op: Operation) -> bool:
    """Some such ops declare no effects, as `tensor.parallel_insert_slice`, but their model tells it all."""
    is_modelled = isinstance(op.interface(Bufferizable), Allocating | SubsetInsertion)
    return is_modelled and not any(map(is_memref, op.operands))


def require_reached(anchor: Operation, op: Operation) -> None:
    """An assertion writes to memory at large, and an unknown op may be one."""
    for access in _accesses(ops_between(anchor, op)):
        if access.kind == "unknown" or (access.kind == "write" and not access.origins):
            raise Declined(f"{described(access.op, True)} may be what guards {described(op)}.")


def memrefs_behind(tensor: Value, facts: TensorFacts) -> list[Value]:
    """The memrefs through which the tensor's buffer can be reached without the analysis seeing it."""
    return _memrefs_by_tensor(unit_of(tensor.op), facts).get(tensor, [])


@per_function
def _memrefs_by_tensor(unit: Operation, facts: TensorFacts) -> dict[Value, list[Value]]:
    found: dict[Value, list[Value]] = {}
    for op in unit.walk():
        values = [*op.results, *(use.value for use in op.operands if use.value)]
        for tensor in values if any(map(is_memref, values)) else ():
            if tensor.is_tensor and tensor not in found:
                group, _ = find_assumptions(tensor, facts)
                found |= dict.fromkeys(group, _memrefs_of(group))
    return found


def _memrefs_of(values: Collection[Value]) -> list[Value]:
    sources = (use.value for value in values if not value.op.regions for use in value.op.operands)
    exposed = (result for value in values for use in value.uses for result in use.op.results)
    return [value for value in (*sources, *exposed) if value and is_memref(value)]


def require_unseen_as_tensor(memref: Value, ops: Iterable[Operation], facts: TensorFacts) -> None:
    """That none of the ops uses a tensor that shares its buffer, which no memory effect would show.

    Other arguments are no concern: a tensor made of one has promised, by `restrict`, not to overlap.
    """
    memory = memory_of(memref.op)
    for use in (use for op in walk(ops) for use in op.operands if use.is_tensor):
        others = memrefs_behind(use.value, facts) if use.value else ()
        if any(memory.origins(other) & memory.origins(memref) for other in others):
            raise Declined(f"{described(use.op, True)} uses {use.name}, which may be {memref.name}.")


def require_same_inputs(moved: Sequence[Operation], anchor: Operation, facts: TensorFacts) -> None:
    """That the tensors which the ops take hold in front of `anchor` what they hold now."""
    tensors = {use.value for op in walk(moved) for use in op.operands if use.is_tensor}
    if memrefs := [memref for tensor in tensors if tensor for memref in memrefs_behind(tensor, facts)]:
        require_untouched(memrefs, anchor, moved[-1])


def require_untouched(memrefs: Sequence[Value], first: Operation, last: Operation) -> None:
    """By the ops from `first` up to `last`."""
    memory = memory_of(first)
    for access in _accesses(ops_between(first, last)) if memrefs else ():
        for memref in memrefs:
            if memory.may_touch(access, memref):
                verb = "use" if access.kind == "unknown" else access.kind
                raise Declined(f"{described(access.op, True)} may {verb} {memref.name} in between.")
