"""What bufferization and lowering do that is no allocation or copy, but that users trip over."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost
from mlir_lens.analysis.figures import Figures
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.functions import returns_of, signature_of
from mlir_lens.interfaces.indices import as_written
from mlir_lens.interfaces.reach import Reaches, Sweeps
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.ir import layouts
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType, ShapedType, Type

_INFERRED = "function-boundary-type-conversion=infer-layout-map"
_READ_ONLY = "{bufferization.writable = false}"
_IDENTITY = "function-boundary-type-conversion=identity-layout-map"


class Note(NamedTuple):
    kind: Literal["memrefCopy", "overwritten-argument", "result-type"]
    op: Operation
    message: str


def notes_on(analysis: Bufferization, function: Operation, figures: Figures) -> Iterator[Note]:
    yield from _about_signature(analysis, function)
    for cost in figures.costs:
        if message := slow_copy_note(analysis, cost):
            yield Note("memrefCopy", cost.transfer.op, message)


def slow_copy_note(analysis: Bufferization, cost: Cost) -> str | None:
    """A `memref.copy` becomes a `memcpy` only if the types of both sides show them to be contiguous."""
    transfer = cost.transfer
    sweeps = transfer.op.interface(Sweeps)
    if (
        transfer.kind != "copy"
        or transfer.folds
        or (cost.is_written and not (sweeps and sweeps.is_unordered))
    ):
        return None
    source = _buffer_type(analysis, transfer.subject)
    target = _target_type(analysis, cost, source) if source else None
    for side, type_ in (("source", source), ("target", target)):
        if type_ and not _is_one_block(type_):
            layout = layouts.strided(type_) if type_.ranked else None
            is_open = layout is not None and bool(layout.strides) and layout.strides[-1] is None
            remedy = (
                f"{_IDENTITY} or bufferization.buffer_layout gives arguments a known layout"
                if is_open and not cost.is_written
                else "a linalg.copy lowers to loops in its place"
            )
            return (
                f"This copy lowers to a call of memrefCopy, which is slow and needs libmlir_c_runner_utils, "
                f"as its {side} is {type_}; {remedy}."
            )
    return None


def _is_one_block(type_: MemRefType) -> bool:
    if type_.layout is None:
        return type_.ranked
    layout = layouts.strided(type_)
    if layout is None or not type_.element_count:
        return False
    sizes, strides, running = [*type_.shape], [*layout.strides], 1
    while sizes and strides[-1] == running:
        running *= sizes.pop() or 1
        strides.pop()
    return all(size == 1 for size in sizes)


def _buffer_type(analysis: Bufferization, item: Operand | Value) -> MemRefType | None:
    if isinstance(item.type, MemRefType):
        return item.type
    if isinstance(item, Value):
        # The op's own view is copied, and its uses get the copy.
        source = _buffer_type(analysis, item.op.operands[0]) if item.op.operands else None
        return _part_of(source, item.op, item.type) if item.op.interface(Reaches) else source
    return analysis.types.known(item.value) if item.value else None


def _part_of(whole: MemRefType | None, op: Operation, part: Type | None) -> MemRefType | None:
    if whole is None or not isinstance(part, ShapedType):
        return None
    return layouts.subview(whole, part, *map(as_written, slice_of(op)))


def _target_type(analysis: Bufferization, cost: Cost, source: MemRefType) -> MemRefType | None:
    """`None` for a new buffer."""
    op, subject = cost.transfer.op, cost.transfer.subject
    if cost.transfer.replaces_subject:
        return None
    if op.interface(Copies) or not (op.results or op.interface(Reaches)):
        others = [use for use in op.operands if use is not subject and (use.is_tensor or is_memref(use))]
        return _buffer_type(analysis, others[0]) if others else None
    whole = _buffer_type(analysis, op.operands[1]) if not op.results else analysis.types.known(op.results[0])
    if op.interface(Reaches):
        return _part_of(whole, op, source)
    if whole is None or whole.shape == source.shape or whole.rank != source.rank:
        return whole
    return layouts.subview(whole, source, [None] * whole.rank, source.shape, [1] * whole.rank)


def _about_signature(analysis: Bufferization, function: Operation) -> Iterator[Note]:
    callee = analysis.as_callee(function) if analysis.options.bufferize_function_boundaries else None
    if callee is None:
        return
    for index in sorted(callee.summary.written if callee.summary else ()):
        name = function.regions[0].arguments[index].name
        message = f"The caller's buffer for {name} is overwritten; {_READ_ONLY} on it prevents that."
        yield Note("overwritten-argument", function, message)
    for end in returns_of(function)[:1]:
        for use, tensor, memref in zip(
            end.operands, signature_of(function).results, callee.result_types, strict=False
        ):
            own = _buffer_type(analysis, _before_casts(use))
            if (
                memref
                and own
                and isinstance(tensor, ShapedType)
                and (change := _result_change(tensor, own, memref))
            ):
                yield Note("result-type", end, f"{use.name} is returned as {memref}, {change}.")


def _before_casts(use: Operand) -> Operand:
    while (
        use.value
        and not use.value.is_argument
        and use.value.op.has("CastOpInterface")
        and use.value.op.operands[0].is_tensor
    ):
        use = use.value.op.operands[0]
    return use


def _result_change(tensor: ShapedType, own: MemRefType, returned: MemRefType) -> str | None:
    if returned.ranked and not tensor.ranked:
        return f"which has a rank although {tensor} has none; {_IDENTITY} keeps it unranked"
    if not returned.ranked:
        return "which loses its rank; a ranked result type in the signature keeps it" if own.ranked else None
    had, has = layouts.strided(own), layouts.strided(returned)
    if had is None or has is None or has.offset == 0:
        return None
    if had.offset is not None and has.offset is None:
        return f"which loses its offset of {had.offset}; {_INFERRED} keeps it"
    if has.offset is not None:
        return (
            f"so a caller that ignores the offset reads the wrong data; {_IDENTITY} returns a copy with none"
        )
    return None
