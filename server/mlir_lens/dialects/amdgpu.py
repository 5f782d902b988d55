"""The custom syntax of AMD's matrix instructions."""

from mlir_lens.dialects.common.clauses import read_dimensions
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.types import I32
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser


@directive("MNKDimensionList", "amdgpu")
def matrix_sizes(parser: OpParser, *slots: Slot) -> None:
    """Up to release 21, the sizes stand in the attribute dictionary."""
    if parser.at_use():
        return
    sizes = read_dimensions(parser)
    if len(sizes) != len(slots):
        parser.fail("expected three sizes, as in 16x16x4")
    for slot, size in zip(slots, sizes, strict=True):
        slot.attribute = IntegerAttr(size, I32)
