"""Ops that make a tensor, or look at or change one element of it."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import (
    Access,
    Allocating,
    Bufferizable,
    Decisions,
    DestinationStyle,
    Facts,
    Refusal,
    Transfer,
    TypeView,
    tensor_type,
)
from mlir_lens.interfaces.indices import Extent, Formula, IndexFormula, Mixed, Sized, constant, dynamic_size
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import DialectType, MemRefType


@implements("tensor.extract")
class Extract(Bufferizable):
    pass


@implements("tensor.insert")
class Insert(DestinationStyle):
    pass


@implements("tensor.dim", "tensor.rank")
class ShapeQuery(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access()


@implements("tensor.dim")
class Dimension(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        dimension = constant(op.operands[1])
        return None if dimension is None else Formula(Dim(0), [Extent(op.operands[0], dimension)], 1)


@implements("tensor.from_elements")
class FromElements(Allocating):
    pass


class _GivenSizes(Allocating, Sized):
    sizes = "dynamicSizes"

    def size(self, result: Value, dimension: int) -> Mixed:
        return dynamic_size(result, self.sizes, dimension)


@implements("tensor.splat")
class Splat(_GivenSizes):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        element = tensor_type(op.results[0]).element
        if isinstance(element, DialectType) and element.name != "ptr.ptr":
            raise Refusal(op, f"a memref cannot hold elements of type {element.text}")


@implements("tensor.generate")
class Generate(_GivenSizes):
    sizes = "dynamicExtents"


@implements("tensor.empty")
class Empty(_GivenSizes):
    vanishes_unused = True

    def defines_contents(self, result: Value) -> bool:
        return False


@implements("tensor.concat")
class Concat(Allocating):
    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        why = f"{op.name} copies each input into a new tensor"
        return [
            *super().transfers(op, decisions, view),
            *(Transfer("copy", op, use, why) for use in op.operands if use.is_tensor),
        ]


@implements("tensor.pad")
class Pad(Concat):
    def space(self, result: Value, view: TypeView) -> Attribute | None:
        return view.of(result.op.operands[0]).space

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return self.buffer_type(value, view)
