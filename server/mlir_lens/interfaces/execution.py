"""What ops compute from integers, which way they branch, and how their loops count."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlir_lens.interfaces.indices import Formula, Mixed
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, Attribute
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation, Value


class IntegerFunction(Interface):
    def apply(self, op: Operation, numbers: Sequence[int]) -> int | None:
        """The one result for these operands, or `None` where it is undefined. An `i1` is 0 or 1."""
        raise NotImplementedError


class Comparison(Interface):
    def predicate(self, op: Operation) -> str | None:
        """As `arith.cmpi` or `arith.cmpf` spells it."""
        raise NotImplementedError


class Chooses(Interface):
    """The op runs one of its regions, or jumps to one of its successors. The defaults are those of an if."""

    def selectors(self, op: Operation) -> Sequence[Operand]:
        return op.operands[:1]

    def chosen(self, op: Operation, numbers: Sequence[int]) -> int | None:
        """The number of the region or successor, for these values of the selectors."""
        return 0 if numbers[0] else 1


class Counter(NamedTuple):
    """It runs from the largest of `lower` to just below the smallest of `upper`."""

    value: Value
    lower: Sequence[Formula]
    upper: Sequence[Formula]
    step: Formula


class Counts(Interface):
    """The body's arguments are the counters, and then values that start as the op's last operands."""

    def counters(self, op: Operation) -> Sequence[Counter]:
        raise NotImplementedError


class RepeatsWhile(Interface):
    """Marks a loop whose first region ends by passing a condition and values to its second or its results."""


class VisitsElements(Interface):
    """The op runs its body once for each element."""

    def indices(self, op: Operation) -> Mapping[Value, tuple[Value, int]]:
        """The values of the body that count along a dimension of a memref or tensor, and which that is."""
        raise NotImplementedError


def formula_of(item: Mixed) -> Formula:
    return Formula(item, (), 0) if isinstance(item, int) else Formula(Dim(0), [item], 1)


def formulas_of(applied: Attribute | None, inputs: Sequence[Operand]) -> list[Formula]:
    """The results of an affine map."""
    if not isinstance(applied, AffineMapAttr) or len(inputs) != applied.dims + applied.symbols:
        return []
    return [Formula(result, inputs, applied.dims) for result in applied.results]
