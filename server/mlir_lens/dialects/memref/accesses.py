"""Loads, stores, copies, atomic updates and DMA transfers."""

from mlir_lens.dialects.common.checks import indexes
from mlir_lens.dialects.common.memory import (
    DmaEffects,
    DmaWaitEffects,
    Subscripted,
    add_access,
    finish_access,
    finish_prefetch,
    read_dma_ending,
)
from mlir_lens.interfaces.buffers import Copies, OnlyHints, Synchronises
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.places import AccessesPlace, Place
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX
from mlir_lens.syntax.parser import OpParser, syntax

implements("memref.dma_wait")(DmaWaitEffects)
implements("memref.atomic_rmw", "memref.generic_atomic_rmw", "memref.dma_wait")(Synchronises)


@implements("memref.load", "memref.store")
class OneElement(AccessesPlace):
    def place(self, op: Operation) -> Place:
        indices = op.segment("indices")
        ones = [1] * len(indices)
        data = op.results[0] if op.results else op.operand("value")
        return Place(op.operand("memref"), data, Slice(indices, ones, ones))


def _read_access(parser: OpParser) -> Subscripted:
    return parser.use(), parser.uses_in("[]")


@syntax("memref.prefetch")
def read_prefetch(parser: OpParser) -> None:
    finish_prefetch(parser, _read_access(parser))


@syntax("memref.generic_atomic_rmw")
def read_generic_atomic(parser: OpParser) -> None:
    parser.results = [finish_access(parser, _read_access(parser)).element]
    parser.region()
    parser.attr_dict()


@implements("memref.generic_atomic_rmw")
class RetriedUpdate(RegionFlow):
    """The body runs again when another thread got there first."""

    def repeats(self, op: Operation) -> bool:
        return True


@syntax("memref.dma_start")
def read_dma_start(parser: OpParser) -> None:
    source = _read_access(parser)
    parser.expect(",")
    target = _read_access(parser)
    parser.expect(",")
    count = parser.use()
    parser.expect(",")
    tag = _read_access(parser)
    strides, types = read_dma_ending(parser)
    add_access(parser, "src", source, types[0])
    add_access(parser, "dst", target, types[1])
    parser.operand("numElements", count, INDEX)
    add_access(parser, "tag", tag, types[2])
    parser.operands("strides", strides, INDEX)


@implements("memref.dma_start")
class DmaStart(DmaEffects):
    seen_by_passes = False


checks("memref.load", "memref.store", "memref.prefetch", "memref.atomic_rmw", "memref.generic_atomic_rmw")(
    indexes("memref")
)

implements("memref.prefetch")(OnlyHints)
implements("memref.copy")(Copies)
