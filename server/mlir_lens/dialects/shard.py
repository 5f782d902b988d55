"""The custom syntax of device grids."""

from mlir_lens.dialects.common.clauses import read_dimensions
from mlir_lens.ir.attributes import DenseArrayAttr
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser


@directive("DimensionList", "shard")
def grid_shape(parser: OpParser, shape: Slot) -> None:
    shape.attribute = parser.attribute() if parser.peek("[") else DenseArrayAttr(read_dimensions(parser))
