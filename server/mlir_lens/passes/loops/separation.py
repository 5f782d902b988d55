"""Proofs that two accesses to memory do not meet, beyond what the alias analysis gives."""

from collections.abc import Iterator

from mlir_lens.analysis.memory.facts import Access, Origin
from mlir_lens.analysis.memory.program import memory_of, visible_callee
from mlir_lens.interfaces.buffers import Synchronises
from mlir_lens.interfaces.functions import is_public
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.ir import layouts
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.signatures.callers import direct_calls
from mlir_lens.rewrite.declined import Declined

_DEEPEST_CALLER = 8


def synchronising_op(op: Operation) -> Operation | None:
    """An op by which threads may agree on who uses a buffer: this one, or one in what it calls."""
    pending, seen = [op], set()
    for current in pending:
        if current.interface(Synchronises):
            return current
        if (callee := visible_callee(current)) and callee not in seen:
            seen.add(callee)
            pending += callee.walk()
    return None


def is_one_to_one(buffer: Value) -> bool:
    """Whether the layout surely gives different indices different addresses."""
    while isinstance(buffer.type, MemRefType) and not _has_distinct_addresses(buffer.type):
        op = buffer.defining_op
        is_subview = (
            op is not None and op.name == "memref.subview" and all(map(constant, slice_of(op).strides))
        )
        if op is None or not (is_subview or op.name == "memref.cast"):
            return False
        buffer = value_of(op.operands[0])
    return True


def _has_distinct_addresses(type_: MemRefType) -> bool:
    if type_.ranked and type_.layout is None:
        return True
    layout = layouts.strided(type_) if type_.ranked else None
    steps = (
        [(stride, size) for stride, size in zip(layout.strides, type_.shape, strict=True) if size != 1]
        if layout
        else []
    )
    if layout is None or any(stride is None for stride, _ in steps):
        return False
    # How far the dimensions with smaller strides reach, if that is known.
    reach: int | None = 0
    for stride, size in sorted(steps, key=lambda step: abs(step[0] or 0)):
        if reach is None or abs(stride or 0) <= reach:
            return False
        reach = None if size is None else reach + abs(stride or 0) * (size - 1)
    return True


def may_touch(access: Access, buffer: Value) -> bool:
    """Also asks the calls of a private function what they pass."""
    memory = memory_of(buffer.op)
    if not memory.may_touch(access, buffer):
        return False
    return not access.origins or _may_overlap(access.origins, memory.origins(buffer), buffer.op, 0)


def _may_overlap(first: frozenset[Origin], second: frozenset[Origin], near: Operation, depth: int) -> bool:
    memory = memory_of(near)
    pairs = [(a, b) for a in first for b in second if memory.may_overlap(frozenset({a}), frozenset({b}))]
    for ours, theirs in pairs:
        if (
            ours == theirs
            or depth == _DEEPEST_CALLER
            or not {ours.kind, theirs.kind} <= {"argument", "global"}
        ):
            return True
        try:
            if any(_may_overlap(*given, call, depth + 1) for call, given in _as_passed(ours, theirs)):
                return True
        except Declined:
            return True
    return False


def _as_passed(
    ours: Origin, theirs: Origin
) -> Iterator[tuple[Operation, tuple[frozenset[Origin], frozenset[Origin]]]]:
    """What the two are at each call of their function. Raises Declined if not all calls are in sight."""
    function = next(it.source.op for it in (ours, theirs) if isinstance(it.source, Value))
    calls = [] if is_public(function) else direct_calls(function)
    if not calls:
        raise Declined(f"The callers of @{function.symbol} are not known.")

    def at(call: Operation, origin: Origin) -> frozenset[Origin]:
        if isinstance(origin.source, Value):
            return memory_of(call).origins(value_of(call.operands[origin.source.index]))
        return frozenset({origin})

    return ((call, (at(call, ours), at(call, theirs))) for call in calls)
