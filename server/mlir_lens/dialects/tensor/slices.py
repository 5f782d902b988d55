"""Ops that take a slice out of a tensor or put one in."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.checks import slice_faults
from mlir_lens.dialects.common.sizes import SliceSizes
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Transfer
from mlir_lens.interfaces.indices import as_written, constant
from mlir_lens.interfaces.places import AccessesPlace, Place
from mlir_lens.interfaces.required import ranked, tensor_type, value_of
from mlir_lens.interfaces.rewriting import InPlace, Rewrite, Writer
from mlir_lens.interfaces.standard_models import DestinationStyle, View
from mlir_lens.interfaces.subsets import Subset, SubsetExtraction, SubsetInsertion, slice_of
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir import layouts
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived


def subview_type(op: Operation, whole: MemRefType, part: Operand | Value) -> MemRefType:
    type_ = layouts.subview(whole, tensor_type(part), *map(as_written, slice_of(op)))
    if type_ is None:
        raise InvalidIR("the layout is not strided")
    return type_


@implements("tensor.extract_slice")
class ExtractSlice(View, SubsetExtraction, SliceSizes, AccessesPlace, Rewrite):
    memref_name = "memref.subview"
    keeps_whole_buffer = False

    def place(self, op: Operation) -> Place:
        return Place(op.operands[0], op.results[0], slice_of(op))

    def extracted(self, op: Operation) -> Subset:
        return Subset(op.operands[0], slice_of(op))

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return subview_type(value.op, view.of(value.op.operands[0]), value)

    def layout_reason(self, value: Value, view: TypeView) -> str:
        return f"{value.name} is a slice of {value.op.operands[0].name}"


@checks("tensor.extract_slice")
def check_extraction(op: Operation) -> Iterator[str]:
    return slice_faults(op, ranked(op.operands[0]), ranked(op.results[0]))


def _is_already_there(op: Operation, decisions: Decisions) -> bool:
    """Whether the source was computed in the very slice of the buffer that it is inserted into."""
    source, destination = op.operands[:2]
    origin = decisions.representative(value_of(source))
    extraction = origin.op.interface(SubsetExtraction) if origin.defining_op else None
    if extraction is None or not decisions.in_place(destination):
        return False
    container, taken = extraction.extracted(origin.op)
    same_buffer = decisions.representative(value_of(container)) is decisions.representative(
        value_of(destination)
    )
    same_view = container.type == destination.type and taken and decisions.same_slice(taken, slice_of(op))
    return same_buffer and bool(same_view) and decisions.in_place(container)


class _Insertion(Bufferizable, SubsetInsertion):
    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        return op.operands[0], Subset(op.operands[1], slice_of(op))

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        why = f"{op.name} has to put it into {op.operands[1].name}"
        return [Transfer("copy", op, op.operands[0], why, folds=_is_already_there(op, decisions))]


@implements("tensor.insert_slice")
class InsertSlice(DestinationStyle, _Insertion, AccessesPlace):
    def place(self, op: Operation) -> Place:
        return Place(op.operands[1], op.operands[0], slice_of(op))

    def reads(self, operand: Operand) -> bool:
        if operand.index == 0:
            return True
        shape = tensor_type(operand).shape
        offsets, sizes, strides = ([*map(constant, part)] for part in slice_of(operand.op))
        return None in shape or (tuple(sizes), {*offsets, 0}, {*strides, 1}) != (shape, {0}, {1})


@implements("tensor.parallel_insert_slice")
class ParallelInsertSlice(_Insertion):
    honours_decisions = False

    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(reads=operand.index == 0, writes=operand.index == 1)


def copy_into_slice(source: Value, whole: Value, name: str, place: ops.SliceBounds, out: Writer) -> None:
    out.copy(source, ops.take_slice(out.builder, whole, place, ops.shaped_type_of(source), name))


@implements("tensor.insert_slice", "tensor.parallel_insert_slice")
class InsertSliceRewrite(InPlace):
    def update(self, op: Operation, out: Writer) -> None:
        source, whole = map(out.buffer, op.operands[:2])
        place = [[*map(out.mixed, part)] for part in slice_of(op)]
        copy_into_slice(source, whole, derived(op.operands[1].value, "slice"), place, out)


@checks("tensor.insert_slice", "tensor.parallel_insert_slice")
def check_insertion(op: Operation) -> Iterator[str]:
    return slice_faults(op, ranked(op.operands[1]), ranked(op.operands[0]))
