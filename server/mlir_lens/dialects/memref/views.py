"""Ops that give another view on a buffer, or tell its sizes."""

from mlir_lens.dialects.common.memory import read_memref_type
from mlir_lens.interfaces.indices import (
    Extent,
    Formula,
    IndexFormula,
    Mixed,
    Sized,
    as_written,
    constant,
    mixed,
)
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.layouts import kept_dimensions
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import ShapedType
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


@implements("memref.cast", "memref.memory_space_cast", "memref.assume_alignment", "memref.distinct_objects")
class SameSizes(Sized):
    def size(self, result: Value, dimension: int) -> Extent:
        return Extent(result.op.operands[result.index], dimension)


@implements("memref.subview", "memref.reinterpret_cast")
class Window(Sized):
    def size(self, result: Value, dimension: int) -> Mixed | None:
        if not isinstance(result.type, ShapedType):
            return None
        sizes = mixed(result.op, "static_sizes", "sizes")
        return sizes[kept_dimensions(as_written(sizes), result.type.shape)[dimension]]


@implements("memref.expand_shape")
class Expansion(Sized):
    def size(self, result: Value, dimension: int) -> Mixed:
        return mixed(result.op, "static_output_shape", "output_shape")[dimension]


@implements("memref.dim")
class Dimension(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        dimension = constant(op.operand("index"))
        return None if dimension is None else Formula(Dim(0), [Extent(op.operand("source"), dimension)], 1)
