"""The dynamic sizes of what a function returns, in terms that its callers know before they call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.memory.aliases import is_parameter
from mlir_lens.analysis.memory.program import memory_of, visible_callee
from mlir_lens.interfaces.bufferizable import value_of
from mlir_lens.interfaces.functions import returns_of
from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX, ShapedType
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.names import Names


class OfArgument(NamedTuple):
    """The value of an argument, or with a `dimension` that size of it."""

    number: int
    dimension: int | None = None


KnownSize = int | OfArgument
_DEEPEST = 30


def _known(item: Mixed | Extent, depth: int) -> KnownSize | None:
    form = IndexValues().linear(item)
    if form.keys() <= {1}:
        return form.get(1, 0)
    if [*form.values()] != [1]:
        return None
    match [*form]:
        case [Value() as value] if is_parameter(value) and value.type == INDEX:
            return OfArgument(value.index)
        case [(Value() as value, int(dimension))] if is_parameter(value):
            return OfArgument(value.index, dimension)
        case [(Value() as value, int(dimension))] if depth < _DEEPEST:
            return _handed_on(value, dimension, depth + 1)
    return None


def _agreed(uses: Iterable[Operand], dimension: int, depth: int) -> KnownSize | None:
    agreed = None
    for use in uses:
        size = _known(Extent(use, dimension), depth)
        if size is None or agreed not in (None, size):
            return None
        agreed = size
    return agreed


def _handed_on(value: Value, dimension: int, depth: int) -> KnownSize | None:
    """The size of a value that comes from a call, or from one of several branches."""
    if not value.is_argument and (callee := visible_callee(value.op)):
        size = _agreed([end.operands[value.index] for end in returns_of(callee)], dimension, depth)
        if not isinstance(size, OfArgument):
            return size
        given = value.op.operands[size.number]
        return _known(given if size.dimension is None else Extent(given, size.dimension), depth)
    incoming = memory_of(value.op).incoming(value)
    if value.is_argument or any(handover.relation != "same" for handover in incoming):
        return None
    return _agreed([handover.operand for handover in incoming], dimension, depth)


def dynamic_sizes(returned: Sequence[Operand], type_: ShapedType) -> list[KnownSize]:
    """For each `?` of the type, the size that all these operands have."""
    sizes = []
    for dimension in (number for number, size in enumerate(type_.shape) if size is None):
        size = _agreed(returned, dimension, 0)
        if size is None or (isinstance(size, int) and size < 0):
            each_known = len(returned) > 1 and all(
                _agreed([use], dimension, 0) is not None for use in returned
            )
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
