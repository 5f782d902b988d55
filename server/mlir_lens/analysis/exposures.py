"""Where a tensor's buffer can also be reached as a memref, and which ops then write what that shows.

One-Shot Bufferize does not look at memrefs, so its decisions settle what such a program computes.
"""

from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Operand, Operation, Value, walk


class Exposure(NamedTuple):
    """`writers` write in place into the buffer of the tensor with this `number` among those of `op`."""

    op: Operation
    number: int
    writers: frozenset[Operation]

    @property
    def key(self) -> tuple[Operation, int]:
        return self.op, self.number


def exposures_in(analysis: Bufferization, unit: Operation) -> Iterator[Exposure]:
    callees: dict[Operation, bool] = {}
    for op in unit.walk():
        if _exposes(op, callees) and analysis.facts.model(op) and not _is_replaced_unseen(analysis, op):
            items: list[Operand | Value] = [*op.operands, *op.results]
            for number, item in enumerate(it for it in items if it.is_tensor):
                yield Exposure(op, number, frozenset(_writers(analysis, item)))


def _exposes(op: Operation, callees: dict[Operation, bool]) -> bool:
    if op.name in ("bufferization.to_buffer", "bufferization.to_tensor"):
        return True
    callee = (
        visible_callee(op) if "CallOpInterface" in op.parsed.traits and has_tensor_semantics(op) else None
    )
    if callee and callee not in callees:
        callees[callee] = False
        callees[callee] = any(_exposes(inner, callees) for inner in callee.walk())
    return bool(callee and callees[callee])


def _is_replaced_unseen(analysis: Bufferization, op: Operation) -> bool:
    """Whether a writable tensor's memref is only overwritten, after the last write to the tensor."""
    memref = op.operands[0].value if op.name == "bufferization.to_tensor" else None
    if memref is None or not is_parameter(memref) or "writable" not in op.attributes:
        return False
    others = [use.op for use in memref.uses if use.op is not op]
    if [other.name for other in others] != ["bufferization.materialize_in_destination"]:
        return False
    (store,) = others
    writers = map(op.block.ancestor_of, _writers(analysis, op.results[0]))
    is_last = store.block is op.block and all(writer and is_before(writer, store) for writer in writers)
    between = takewhile(
        lambda other: other is not store, dropwhile(lambda other: other is not op, op.block.ops)
    )
    # Another argument may be the same memory.
    return is_last and not any(
        inner.name != op.name and (inner.has("CallOpInterface") or any(map(is_memref, inner.operands)))
        for inner in walk(between)
    )


def _writers(analysis: Bufferization, tensor: Operand | Value) -> Iterator[Operation]:
    facts, decisions = analysis.facts, analysis.decisions
    if isinstance(tensor, Operand) and not decisions.in_place(tensor):
        return
    value = tensor.value if isinstance(tensor, Operand) else tensor
    for alias in decisions.aliases(value) if value else ():
        for use in alias.uses:
            if facts.access(use).writes and decisions.in_place(use):
                yield use.op
