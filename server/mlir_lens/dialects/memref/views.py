"""Ops that give another view on a buffer, or tell its sizes."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import (
    check_cast,
    check_collapse,
    check_expansion,
    same_elements,
    show_sizes,
    sized_by,
    sizes_conflict,
    slice_faults,
)
from mlir_lens.dialects.common.clauses import read_memref_type
from mlir_lens.dialects.common.sizes import CollapsedSizes, Dimension, GivenSizes, OutputShape, SliceSizes
from mlir_lens.interfaces.buffers import SameBuffers, TakesAddress, ViewOfFirst
from mlir_lens.interfaces.indices import Extent, Sized, as_written
from mlir_lens.interfaces.required import ranked, stated
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.layouts import strided, subview
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import MemRefType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("memref.transpose")
def read_transpose(parser: OpParser) -> None:
    source = parser.use()
    start = parser.row, parser.column
    parser.bracketed() if parser.peek("(") else parser.expected("a permutation such as (i, j) -> (j, i)")
    parser.expect("->")
    parser.bracketed()
    try:
        parser.attributes["permutation"] = parser.terms.attribute(f"affine_map<{parser.text_since(*start)}>")
    except ReadError as error:
        raise ReadError(error.message, *start, start[1] + 1) from None
    parser.attr_dict()
    parser.expect(":")
    parser.operand("in", source, read_memref_type(parser))
    parser.expect("to")
    parser.results = [read_memref_type(parser)]


@implements("memref.transpose")
class Transpose(Sized):
    def size(self, result: Value, dimension: int) -> Extent | None:
        permutation = result.op.attributes.get("permutation")
        source = permutation.results[dimension] if isinstance(permutation, AffineMapAttr) else None
        return Extent(result.op.operands[0], source.position) if isinstance(source, Dim) else None


@infers_types("memref.distinct_objects")
def infer_distinct_objects(op: Reading) -> None:
    op.infer("results", op.types.get("operands"))


implements(
    "memref.subview",
    "memref.view",
    "memref.transpose",
    "memref.reshape",
    "memref.expand_shape",
    "memref.collapse_shape",
)(ViewOfFirst)
implements("memref.extract_aligned_pointer_as_index")(TakesAddress)


@implements("memref.cast", "memref.memory_space_cast", "memref.assume_alignment", "memref.distinct_objects")
class Retyped(SameBuffers, Sized):
    def size(self, result: Value, dimension: int) -> Extent:
        return Extent(result.op.operands[result.index], dimension)


implements("memref.subview", "memref.reinterpret_cast")(SliceSizes)
implements("memref.expand_shape")(OutputShape)
implements("memref.dim")(Dimension)
checks("memref.cast")(check_cast)
checks("memref.collapse_shape")(check_collapse)
checks("memref.expand_shape")(check_expansion)


def _ranked_memrefs(op: Operation) -> tuple[MemRefType, MemRefType]:
    source, result = ranked(op.operands[0]), ranked(op.results[0])
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        raise InvalidIR("these are not memrefs")
    return source, result


@checks("memref.cast", "memref.subview", "memref.reinterpret_cast")
def check_memory_space(op: Operation) -> Iterator[str]:
    source, result = _ranked_memrefs(op)
    if (source.space is None) != (result.space is None) or surely_differ(source.space, result.space):
        yield f"cannot change the memory space, as from {source} to {result}"


@checks("memref.cast")
def check_cast_layout(op: Operation) -> Iterator[str]:
    source, result = _ranked_memrefs(op)
    have, want = strided(source), strided(result)
    if have and want and 0 not in source.shape + result.shape:
        # The stride of a dimension of size 1 is never used.
        moving = [at for at in range(source.rank) if 1 not in (source.shape[at], result.shape[at])]
        if sizes_conflict(*([it.offset, *(it.strides[at] for at in moving)] for it in (have, want))):
            yield f"cannot cast {source} to {result}, as their layouts contradict each other"


@checks("memref.subview")
def check_subview(op: Operation) -> Iterator[str]:
    source, result = _ranked_memrefs(op)
    yield from slice_faults(op, source, result)
    inferred = subview(source, result, *map(as_written, slice_of(op)))
    have, want = strided(result), inferred and strided(inferred)
    if have and want and 0 not in source.shape + result.shape:
        # Where dimensions of size 1 are dropped, it is open which of their strides remain.
        fixed = [at for at, size in enumerate(result.shape) if size != 1 or source.rank == result.rank]
        if have.offset != want.offset or any(have.strides[at] != want.strides[at] for at in fixed):
            yield f"gives the layout {want}, which is not that of {result}"


@checks("memref.reinterpret_cast")
def check_reinterpretation(op: Operation) -> Iterator[str]:
    result, sizes = ranked(op.results[0]), as_written(slice_of(op).sizes)
    yield from same_elements(stated(op.operands[0]), result)
    if sizes_conflict(sizes, result.shape):
        yield f"has the sizes {show_sizes(sizes)}, which do not give the shape of {result}"


@implements("memref.view")
class ViewOfBytes(GivenSizes):
    segment = "sizes"


checks("memref.view")(sized_by(ViewOfBytes.segment))


implements("memref.collapse_shape")(CollapsedSizes)
