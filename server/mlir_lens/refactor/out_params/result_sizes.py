"""The dynamic sizes of what a function returns, in terms that its callers know before they call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.memory.program import memory_of, visible_callee
from mlir_lens.interfaces.functions import is_parameter, returns_of
from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX, ShapedType
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.toolkit.names import Names


class OfArgument(NamedTuple):
    """The value of an argument, or with a `dimension` that size of it."""

    number: int
    dimension: int | None = None


KnownSize = int | OfArgument
_DEEPEST_CALL = 8


def _of_one(item: Mixed | Extent, depth: int) -> KnownSize | tuple[Value, int] | None:
    """A plain tuple is a dimension of a value that a branch or a loop may hand on."""
    form = IndexValues().linear(item)
    if form.keys() <= {1}:
        return form.get(1, 0)
    match [*form.items()]:
        case [(Value() as value, 1)] if is_parameter(value) and value.type == INDEX:
            return OfArgument(value.index)
        case [((Value() as value, int(dimension)), 1)]:
            if is_parameter(value):
                return OfArgument(value.index, dimension)
            callee = None if value.is_argument else visible_callee(value.op)
            if callee is None or depth == _DEEPEST_CALL:
                return value, dimension
            size = _agreed([end.operands[value.index] for end in returns_of(callee)], dimension, depth + 1)
            if not isinstance(size, OfArgument):
                return size
            given = value.op.operands[size.number]
            return _of_one(given if size.dimension is None else Extent(given, size.dimension), depth)
    return None


def _agreed(uses: Iterable[Operand], dimension: int, depth: int = 0) -> KnownSize | None:
    """The one size that the operands have, by whichever way they got their values."""
    extents, sizes = [Extent(use, dimension) for use in uses], set()
    seen = set()
    for extent in extents:
        size = _of_one(extent, depth)
        if size is None:
            return None
        if isinstance(size, int | OfArgument):
            sizes.add(size)
        elif size not in seen:
            seen.add(size)
            value, at = size
            incoming = memory_of(value.op).incoming(value)
            is_branched_to = value.is_argument and value not in value.block.region.arguments
            if is_branched_to or not incoming or any(handover.relation != "same" for handover in incoming):
                return None
            extents += [Extent(handover.operand, at) for handover in incoming]
    return sizes.pop() if len(sizes) == 1 else None


def dynamic_sizes(returned: Sequence[Operand], type_: ShapedType) -> list[KnownSize]:
    """For each `?` of the type, the size that all these operands have."""
    sizes = []
    for dimension in (number for number, size in enumerate(type_.shape) if size is None):
        size = _agreed(returned, dimension)
        if size is None or (isinstance(size, int) and size < 0):
            each_known = len(returned) > 1 and all(_agreed([use], dimension) is not None for use in returned)
            why = "differs from one return to another" if each_known else "is worked out inside the function"
            raise Declined(f"The size of {returned[0].name} {why}, so a caller cannot allocate it.")
        sizes.append(size)
    return sizes


class SizesAtCall:
    """Names known sizes just before one call. `statements` collects the ops that this takes."""

    def __init__(self, call: Operation, names: Names, spelling: Callable[[Value], str]) -> None:
        self.statements: list[str] = []
        self._call = call
        self._names = names
        self._spelling = spelling
        self._named: dict[KnownSize, str] = {}

    def names_of(self, sizes: Iterable[KnownSize]) -> Iterator[str]:
        for size in sizes:
            if size not in self._named:
                self._named[size] = self._define(size)
            yield self._named[size]

    def _define(self, size: KnownSize) -> str:
        if isinstance(size, int):
            name, computed = self._names.fresh(f"c{size}"), f"arith.constant {size} : index"
        else:
            given = value_of(self._call.operands[size.number])
            if size.dimension is None:
                return self._spelling(given)
            assert given.type
            (index,) = self.names_of([size.dimension])
            dialect = "tensor" if given.is_tensor else "memref"
            name = self._names.derived(given, f"dim{size.dimension}")
            computed = f"{dialect}.dim {self._spelling(given)}, {index} : {given.type.text}"
        self.statements.append(f"{name} = {computed}")
        return name
