"""Integer arithmetic and comparisons, as the arith and index dialects both define them."""

import operator
from collections.abc import Callable, Sequence

from mlir_lens.dialects.common.enums import enum_case
from mlir_lens.interfaces.execution import Comparison, IntegerFunction
from mlir_lens.ir.interface import attach, implementations_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import IndexType, IntegerType


def _truncated(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_FUNCTIONS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _truncated,
    "floordiv": operator.floordiv,
    "ceildiv": lambda left, right: -(-left // right),
    "rem": lambda left, right: left - right * _truncated(left, right),
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "cast": int,
}
_ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def _width(item: Operand | Value) -> int | None:
    return item.type.bits if isinstance(item.type, IntegerType | IndexType) else None


def _wrapped(number: int, width: int, signed: bool) -> int:
    half = 1 << width - 1 if signed else 0
    return (number + half) % (1 << width) - half


class _Arithmetic(IntegerFunction):
    def __init__(self, function: str, signed: bool) -> None:
        self._function = _FUNCTIONS[function]
        self._divides = function.endswith(("div", "rem"))
        self._signed = signed

    def apply(self, op: Operation, numbers: Sequence[int]) -> int | None:
        given, wanted = _width(op.operands[0]), _width(op.results[0])
        if not given or not wanted or (self._divides and not numbers[1]):
            return None
        result = self._function(*[_wrapped(number, given, self._signed) for number in numbers])
        return _wrapped(result, wanted, wanted > 1)


def computes(dialect: str, signed: str, unsigned: str) -> None:
    """Each list has words such as `divsi=div`: an op of the dialect, and the function that it computes."""
    for listed in (signed, unsigned):
        for name, function in (word.split("=") for word in listed.split()):
            attach(_Arithmetic(function, listed is signed), implementations_of(f"{dialect}.{name}"))


class Compares(Comparison):
    attribute = "predicate"

    def predicate(self, op: Operation) -> str | None:
        return enum_case(op, self.attribute)


class ComparesIntegers(Compares, IntegerFunction):
    def apply(self, op: Operation, numbers: Sequence[int]) -> int | None:
        predicate, width = self.predicate(op), _width(op.operands[0])
        if not predicate or not width:
            return None
        left, right = (_wrapped(number, width, predicate[0] == "s") for number in numbers)
        if predicate in ("eq", "ne"):
            return int((left == right) == (predicate == "eq"))
        return int(_ORDERS[predicate[1:]](left, right)) if predicate[1:] in _ORDERS else None


class Selects(IntegerFunction):
    def apply(self, op: Operation, numbers: Sequence[int]) -> int:
        return numbers[1] if numbers[0] else numbers[2]
