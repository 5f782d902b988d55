"""The sizes of the results of ops that tensors and memrefs have alike."""

from mlir_lens.interfaces.combined_sizes import Combination, CombinesSizes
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
from mlir_lens.ir.attributes import ArrayAttr, integers
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.layouts import kept_dimensions
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import ShapedType


class GivenSizes(Sized):
    """The operands of `segment` give the dynamic sizes in turn."""

    segment = "dynamicSizes"

    def size(self, result: Value, dimension: int) -> Mixed | Extent:
        shape = result.type.shape if isinstance(result.type, ShapedType) else ()
        return result.op.segment(self.segment)[shape[:dimension].count(None)]


class SliceSizes(Sized):
    """The op lists the sizes, of which its result may leave out some that are 1."""

    def size(self, result: Value, dimension: int) -> Mixed | None:
        if not isinstance(result.type, ShapedType):
            return None
        sizes = mixed(result.op, "static_sizes", "sizes")
        return sizes[kept_dimensions(as_written(sizes), result.type.shape)[dimension]]


def reassociation(op: Operation) -> list[list[int]]:
    """For each dimension on the collapsed side of a reshape, those on the expanded side."""
    groups = op.attribute("reassociation")
    if not isinstance(groups, ArrayAttr):
        raise InvalidIR("the groups are not known")
    return [*map(integers, groups.items)]


class CollapsedSizes(CombinesSizes):
    def combined(self, result: Value, dimension: int) -> Combination:
        return "arith.muli", [Extent(result.op.operands[0], at) for at in reassociation(result.op)[dimension]]


class OutputShape(Sized):
    def size(self, result: Value, dimension: int) -> Mixed:
        return mixed(result.op, "static_output_shape", "output_shape")[dimension]


class Dimension(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        dimension = constant(op.operands[1])
        return None if dimension is None else Formula(Dim(0), [Extent(op.operands[0], dimension)], 1)
