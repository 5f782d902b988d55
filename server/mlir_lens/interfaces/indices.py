"""What is known about index values and about the sizes of shaped values."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.ir.affine import AffineExpr
from mlir_lens.ir.attributes import DYNAMIC, IntegerAttr, integers
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import Size

# An offset, size or stride: written as a number, or supplied by an operand.
Mixed = int | Operand


class Extent(NamedTuple):
    """The size of one dimension of a shaped operand."""

    shaped: Operand
    dimension: int


class Formula(NamedTuple):
    """An expression whose dimensions, and then symbols, stand for `inputs`."""

    expr: AffineExpr
    inputs: Sequence[Operand | Extent]
    dims: int


class IndexFormula(Interface):
    def formula(self, op: Operation) -> Formula | None:
        """What the op's one result equals."""
        raise NotImplementedError


class AtMost(Interface):
    def bounds(self, op: Operation) -> Sequence[Formula]:
        """What the op's one result never exceeds."""
        raise NotImplementedError


class Sized(Interface):
    def size(self, result: Value, dimension: int) -> Mixed | Extent | None:
        """What a dynamic dimension of a result equals."""
        raise NotImplementedError


def constant(item: Mixed) -> int | None:
    """The number, or the integer constant that the operand uses."""
    if isinstance(item, int):
        return item
    op = item.value.defining_op if item.value else None
    value = op.attributes.get("value") if op and op.has("ConstantLike") else None
    return value.value if isinstance(value, IntegerAttr) else None


def mixed(op: Operation, static_name: str, segment: str) -> list[Mixed]:
    """A dense array's numbers, with the operands of `segment` in its dynamic places."""
    supplied = list(op.segment(segment))[::-1]
    return [supplied.pop() if n == DYNAMIC else n for n in integers(op.attributes.get(static_name))]


def as_written(items: Sequence[Mixed]) -> list[Size]:
    """The numbers, and `None` for each operand even if it is a constant."""
    return [item if isinstance(item, int) else None for item in items]


class SizedLike(Sized):
    """Each result has the sizes of the operand at the same place in the segment `destination`."""

    destination = "dest"

    def size(self, result: Value, dimension: int) -> Mixed | Extent | None:
        return Extent(result.op.segment(self.destination)[result.index], dimension)
