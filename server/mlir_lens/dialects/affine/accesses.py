"""Loads, stores, prefetches and DMA transfers with affine subscripts."""

from collections.abc import Iterator

from mlir_lens.dialects.affine.maps import read_subscripts
from mlir_lens.dialects.common.checks import index_count
from mlir_lens.dialects.common.clauses import read_memref_type
from mlir_lens.dialects.common.memory import (
    DmaEffects,
    DmaWaitEffects,
    Subscripted,
    add_access,
    finish_access,
    finish_prefetch,
    read_dma_ending,
)
from mlir_lens.interfaces.buffers import Synchronises
from mlir_lens.interfaces.indices import Formula
from mlir_lens.interfaces.places import AccessesAffinePlace, Place
from mlir_lens.interfaces.required import ranked
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX, Type, VectorType
from mlir_lens.syntax.parser import OpParser, syntax

implements("affine.dma_start")(DmaEffects)
implements("affine.dma_wait")(DmaWaitEffects)
implements("affine.dma_wait")(Synchronises)


@implements("affine.load", "affine.store")
class OneElement(AccessesAffinePlace):
    def place(self, op: Operation) -> Place:
        applied, inputs = op.attributes.get("map"), op.segment("indices")
        if not isinstance(applied, AffineMapAttr) or len(inputs) != applied.dims + applied.symbols:
            raise InvalidIR("the subscripts are not known")
        subscripts, ones = (
            [Formula(expr, inputs, applied.dims) for expr in applied.results],
            [1] * len(applied.results),
        )
        data = op.results[0] if op.results else op.operand("value")
        return Place(op.operand("memref"), data, Slice((), ones, ones), subscripts=subscripts)


def _read_access(parser: OpParser, map_name: str = "map") -> Subscripted:
    return parser.use(), read_subscripts(parser, map_name)


def _read_accessed_type(parser: OpParser) -> Type:
    """Reads from the memref on, and gives the type of what is loaded or stored."""
    memref = finish_access(parser, _read_access(parser))
    if not parser.definition.name.startswith("affine.vector_"):
        return memref.element
    parser.expect(",")
    return parser.type_of(VectorType, "a vector type")


@syntax("affine.load", "affine.vector_load")
def read_load(parser: OpParser) -> None:
    parser.results = [_read_accessed_type(parser)]


@syntax("affine.store", "affine.vector_store")
def read_store(parser: OpParser) -> None:
    value = parser.use()
    parser.expect(",")
    parser.operand("value", value, _read_accessed_type(parser))


@syntax("affine.prefetch")
def read_prefetch(parser: OpParser) -> None:
    finish_prefetch(parser, _read_access(parser))


@syntax("affine.dma_start")
def read_dma_start(parser: OpParser) -> None:
    accesses = {}
    for role in ("src", "dst", "tag"):
        accesses[role] = _read_access(parser, f"{role}_map")
        parser.expect(",")
    count = parser.use()
    strides, types = read_dma_ending(parser)
    for (role, access), type_ in zip(accesses.items(), types, strict=True):
        add_access(parser, role, access, type_)
    parser.operand("numElements", count, INDEX)
    parser.operands("strides", strides, INDEX)


@syntax("affine.dma_wait")
def read_dma_wait(parser: OpParser) -> None:
    tag = _read_access(parser, "tag_map")
    parser.expect(",")
    count = parser.use()
    parser.attr_dict()
    parser.expect(":")
    add_access(parser, "tag", tag, read_memref_type(parser))
    parser.operand("numElements", count, INDEX)


@checks("affine.load", "affine.store", "affine.vector_load", "affine.vector_store", "affine.prefetch")
def check_subscripts(op: Operation) -> Iterator[str]:
    if isinstance(subscripts := op.attribute("map"), AffineMapAttr):
        yield from index_count(len(subscripts.results), ranked(op.operand("memref")))
