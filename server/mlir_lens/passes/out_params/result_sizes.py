"""The dynamic sizes of what a function returns, in terms that its callers know before they call."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from mlir_lens.analysis.index_values import IndexValues, Linear
from mlir_lens.analysis.memory.program import memory_of, visible_callee
from mlir_lens.interfaces.combined_sizes import CombinesSizes
from mlir_lens.interfaces.functions import is_parameter, returns_of
from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX, ShapedType
from mlir_lens.passes.motion.speculation import cannot_fail
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import stem_of

# More would be a computation of its own, and no longer a size.
_MOST_STEPS = 400
_DEEPEST = 60


@dataclass(frozen=True)
class OfArgument:
    """The value of an argument, or with a `dimension` that size of it."""

    number: int
    dimension: int | None = None


@dataclass(frozen=True)
class Computed:
    """What an op that cannot fail gives for these inputs. With no `original` it is a plain op on indices."""

    op_name: str
    inputs: tuple["KnownSize", ...]
    details: Hashable = None
    original: Operation | None = field(default=None, compare=False)


KnownSize = int | OfArgument | Computed
# A dimension of one of a function's results.
_ResultSize = tuple[Operation, int, int]


class _Unknown(Exception):
    """A caller cannot tell the size."""


class _Recursive(_Unknown):
    """The size rests on itself, and there is no guess at it yet."""


class _Sizes:
    def __init__(self) -> None:
        self._steps = 0
        self._guesses: dict[_ResultSize, KnownSize | None] = {}

    def agreed(
        self, uses: Iterable[Operand], dimension: int, depth: int, is_guess: bool = False
    ) -> KnownSize:
        """The one size that the operands have, by whichever way they got their values."""
        extents, sizes, seen = [Extent(use, dimension) for use in uses], set(), set()
        for extent in extents:
            source = IndexValues().size(value_of(extent.shaped), extent.dimension)
            if not isinstance(source, tuple) or not (handed := _handed_on(source[0])):
                try:
                    sizes.add(self._of(extent, depth))
                except _Recursive:
                    if not is_guess:
                        raise
            elif source not in seen:
                seen.add(source)
                extents += [Extent(use, source[1]) for use in handed]
        if len(sizes) != 1:
            raise _Unknown
        return sizes.pop()

    def of_result(self, returned: Sequence[Operand], dimension: int, depth: int = 0) -> KnownSize:
        """With recursion, the ways that end it give a guess, and all ways then have to agree with that."""
        key = returned[0].op.block.region.op, returned[0].index, dimension
        if key in self._guesses:
            if (guess := self._guesses[key]) is None:
                raise _Recursive
            return guess
        try:
            self._guesses[key] = None
            try:
                return self.agreed(returned, dimension, depth)
            except _Recursive:
                self._guesses[key] = self.agreed(returned, dimension, depth, is_guess=True)
                return self.agreed(returned, dimension, depth)
        finally:
            del self._guesses[key]

    def _of(self, item: Mixed | Extent, depth: int) -> KnownSize:
        self._steps += 1
        if self._steps > _MOST_STEPS or depth > _DEEPEST:
            raise _Unknown
        is_index = not isinstance(item, Operand) or item.type == INDEX
        form: Linear = (
            {value_of(item): 1} if isinstance(item, Operand) and not is_index else IndexValues().linear(item)
        )
        if form.keys() <= {1}:
            return form.get(1, 0)
        match [*form.items()]:
            case [((Value() as shaped, int(dimension)), 1)]:
                return self._of_dimension(shaped, dimension, depth + 1)
            case [(Value() as value, 1)] if is_parameter(value):
                return OfArgument(value.index)
        source = (
            IndexValues().size(value_of(item.shaped), item.dimension) if isinstance(item, Extent) else item
        )
        assert isinstance(source, Operand)
        op = value_of(source).defining_op
        if (
            op is None
            or len(op.results) != 1
            or not cannot_fail(op)
            or isinstance(op.results[0].type, ShapedType)
        ):
            raise _Unknown
        details = op.results[0].type, *op.attributes.items()
        return Computed(op.name, tuple(self._of(use, depth + 1) for use in op.operands), details, op)

    def _of_dimension(self, shaped: Value, dimension: int, depth: int) -> KnownSize:
        op = shaped.op
        if is_parameter(shaped):
            return OfArgument(shaped.index, dimension)
        if handed := _handed_on(shaped):
            return self.agreed(handed, dimension, depth)
        if not shaped.is_argument and (model := op.interface(CombinesSizes)):
            op_name, terms = model.combined(shaped, dimension)
            return _combined(op_name, [self._of(term, depth) for term in terms])
        callee = None if shaped.is_argument else visible_callee(op)
        if callee is None or not (returns := returns_of(callee)):
            raise _Unknown
        return self._at_call(
            self.of_result([end.operands[shaped.index] for end in returns], dimension, depth), op, depth
        )

    def _at_call(self, size: KnownSize, call: Operation, depth: int) -> KnownSize:
        if isinstance(size, OfArgument):
            given = call.operands[size.number]
            return self._of(given if size.dimension is None else Extent(given, size.dimension), depth)
        if isinstance(size, int):
            return size
        inputs = tuple(self._at_call(it, call, depth) for it in size.inputs)
        return Computed(size.op_name, inputs, size.details, size.original)


def _handed_on(value: Value) -> list[Operand]:
    """The operands of which a branch or a loop makes the value, if that is all there is to it."""
    incoming = memory_of(value.op).incoming(value)
    is_branched_to = value.is_argument and value not in value.block.region.arguments
    if is_branched_to or any(handover.relation != "same" for handover in incoming):
        return []
    return [handover.operand for handover in incoming]


def _combined(op_name: str, terms: Sequence[KnownSize]) -> KnownSize:
    neutral = int(op_name == "arith.muli")
    total, *rest = [term for term in terms if term != neutral] or [neutral]
    for term in rest:
        total = Computed(op_name, (total, term))
    return total


def _size(returned: Sequence[Operand], dimension: int) -> KnownSize | None:
    try:
        return _Sizes().of_result(returned, dimension)
    except _Unknown:
        return None


def dynamic_sizes(
    returned: Sequence[Operand], given: Sequence[Operand], type_: ShapedType
) -> list[KnownSize]:
    """For each `?` of the type, the size that all the operands `given` have, which `returned` may cast."""
    sizes = []
    for dimension in (number for number, size in enumerate(type_.shape) if size is None):
        is_ranked = isinstance(returned[0].type, ShapedType) and returned[0].type.ranked
        try:
            size = (
                _Sizes().of_result(returned, dimension) if is_ranked else _Sizes().agreed(given, dimension, 0)
            )
        except _Unknown:
            size = None
        if size is None or (isinstance(size, int) and size < 0):
            each_known = len(returned) > 1 and all(_size([use], dimension) is not None for use in returned)
            why = "differs from one return to another" if each_known else "is worked out inside the function"
            raise Declined(f"The size of {given[0].name} {why}, so a caller cannot allocate it.")
        sizes.append(size)
    return sizes


class SizesAtCall:
    """Works out known sizes just before one call."""

    def __init__(self, call: Operation, builder: Builder) -> None:
        self._call = call
        self._builder = builder
        self._made: dict[KnownSize, Value] = {}

    def value_of(self, size: KnownSize) -> Value:
        if size not in self._made:
            self._made[size] = self._make(size)
        return self._made[size]

    def _make(self, size: KnownSize) -> Value:
        builder = self._builder
        if isinstance(size, int):
            return ops.index(builder, size)
        if isinstance(size, OfArgument):
            given = value_of(self._call.operands[size.number])
            if size.dimension is None:
                return given
            name = f"{stem_of(given, 'argument')}_dim{size.dimension}"
            return ops.dim(builder, given, self.value_of(size.dimension), name)
        inputs, original = [*map(self.value_of, size.inputs)], size.original
        if original is None:
            return builder.value(size.op_name, inputs, INDEX, name="size")
        mapping = dict(zip(map(value_of, original.operands), inputs, strict=True))
        return builder.clone(original, mapping, stem_of(original.results[0], "size")).results[0]
