"""Integers and sizes, worked out from constants and from assumed values of counters and arguments."""

from collections.abc import Hashable, Mapping, Sequence
from math import prod
from typing import Any

from mlir_lens.analysis.index_values import IndexValues, Linear
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.control_flow import trips
from mlir_lens.interfaces.execution import Chooses, Counter, IntegerFunction
from mlir_lens.interfaces.indices import Extent, Formula, IndexFormula, Mixed
from mlir_lens.ir.layouts import element_bytes
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import rests_on
from mlir_lens.ir.types import IndexType, IntegerType, ShapedType

# By integer value, or by shaped value and dimension.
Known = Mapping[Value | tuple[Value, int], int]
# The constants that a call passes: (argument, None, number), or (argument, dimension, size).
Context = tuple[tuple[int, int | None, int], ...]
_DEEPEST = 200


def number_in(form: Linear) -> int | None:
    return form.get(1, 0) if len(form) == (1 in form) else None


def added(first: Linear, second: Linear, factor: int = 1) -> Linear:
    return {term: n for term in first | second if (n := first.get(term, 0) + factor * second.get(term, 0))}


def known_in(function: Operation, context: Context) -> dict[Value | tuple[Value, int], int]:
    arguments = function.regions[0].arguments
    return {arguments[index] if at is None else (arguments[index], at): n for index, at, n in context}


class Evaluation(IndexValues):
    """What cannot be worked out stays a term. Those of values inside `loop` differ from round to round."""

    def __init__(self, known: Known, loop: Operation | None = None) -> None:
        super().__init__()
        self.known = known
        self._loop = loop
        self._computed: dict[Value, Linear] = {}
        # For `footprints`, which depend on the same numbers.
        self.windows: dict[Value, Any] = {}

    def linear(self, item: Mixed | Extent, depth: int = 0) -> Linear:
        if isinstance(item, int):
            return {1: item} if item else {}
        if isinstance(item, Extent):
            return self.extent(item.shaped.value, item.dimension, depth) if item.shaped.value else {item: 1}
        value = item.value
        if value is None:
            return {item: 1}
        if value not in self._computed:
            # Broken text may define a value in terms of itself.
            self._computed[value] = {value: 1}
            self._computed[value] = self._compute(item, value, depth)
        return self._computed[value]

    def extent(self, shaped: Value, dimension: int, depth: int = 0) -> Linear:
        size = self.size(shaped, dimension)
        if not isinstance(size, tuple):
            return self.linear(size, depth + 1)
        return self.linear(self.known[size]) if size in self.known else self._term(size, size[0])

    def number(self, item: Mixed | Formula) -> int | None:
        return number_in(self.of_formula(item) if isinstance(item, Formula) else self.linear(item))

    def numbers(self, items: Sequence[Mixed | Formula]) -> list[int] | None:
        found = [number for item in items if (number := self.number(item)) is not None]
        return found if len(found) == len(items) else None

    def sizes(self, shaped: Value) -> Sequence[int | None]:
        shape = shaped.type.shape if isinstance(shaped.type, ShapedType) else ()
        if None not in shape:
            return shape
        return [number_in(self.extent(shaped, dimension)) for dimension in range(len(shape))]

    def bytes_of(self, value: Value) -> int | None:
        type_ = value.type
        if not isinstance(type_, ShapedType) or not type_.ranked:
            return None
        factors = [element_bytes(type_.element), *self.sizes(value)]
        return None if None in factors else prod(max(factor or 0, 0) for factor in factors)

    def start(self, counter: Counter) -> int | None:
        return max(lower) if (lower := self.numbers(counter.lower)) else None

    def values(self, counter: Counter) -> range | None:
        lower, upper, step = self.start(counter), self.numbers(counter.upper), self.number(counter.step)
        if lower is None or not upper or step is None or (count := trips(lower, min(upper), step)) is None:
            return None
        # A negative or huge bound may be another number than it spells, and `len` must not overflow.
        is_unsigned = "unsignedCmp" in counter.value.op.attributes
        limit = 2 ** (((counter.value.type and counter.value.type.bits) or 64) - 1)
        if min(upper) >= limit or count >= 2**62 or (is_unsigned and min(lower, *upper) < 0):
            return None
        return range(lower, min(upper), step)

    def chosen(self, op: Operation) -> int | None:
        """The number of the region or successor that a branching op takes."""
        model = op.interface(Chooses)
        numbers = self.numbers(model.selectors(op)) if model else None
        return model.chosen(op, numbers) if model and numbers is not None else None

    def passed_by(self, call: Operation) -> Context:
        found: list[tuple[int, int | None, int | None]] = []
        for use in call.operands:
            if isinstance(use.type, ShapedType) and use.value:
                sizes = enumerate(self.sizes(use.value))
                found += [
                    (use.index, at, size) for at, size in sizes if use.type.shape[at : at + 1] == (None,)
                ]
            elif isinstance(use.type, IntegerType | IndexType):
                found.append((use.index, None, self.number(use)))
        return tuple((index, at, number) for index, at, number in found if number is not None)

    def _compute(self, item: Operand, value: Value, depth: int) -> Linear:
        if value in self.known:
            return self.linear(self.known[value])
        rests_on(value.op)
        op = value.defining_op
        if op is None or depth >= _DEEPEST or not is_well_formed(op):
            return self._term(value, value)
        if op.has("ConstantLike") or op.interface(IndexFormula):
            form = super().linear(item, depth)
            if value not in form:
                return form
        if function := op.interface(IntegerFunction):
            given = [number_in(self.linear(use, depth + 1)) for use in op.operands]
            numbers = [number for number in given if number is not None]
            if len(numbers) == len(given) and (result := function.apply(op, numbers)) is not None:
                return self.linear(result)
        return self._term(value, value)

    def _term(self, term: Hashable, value: Value) -> Linear:
        varies = self._loop is not None and (value.op is self._loop or self._loop.encloses(value.op))
        return {(self, term) if varies else term: 1}
