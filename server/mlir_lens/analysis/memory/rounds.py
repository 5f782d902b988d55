"""The values that loop counters take, and rounds of the loops around an op in which it surely runs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product, takewhile

from mlir_lens.analysis.index_values import Linear
from mlir_lens.analysis.memory.numbers import Evaluation, Known
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.execution import Counter, Counts, IntegerFunction
from mlir_lens.interfaces.indices import IndexFormula
from mlir_lens.ir.nodes import Operation, Value

Interval = tuple[int, int]
_DEEPEST = 100


def counters_of(op: Operation) -> Sequence[Counter]:
    model = op.interface(Counts)
    return model.counters(op) if model and op.regions and op.regions[0].blocks and is_well_formed(op) else ()


class Ranges(Evaluation):
    """What holds in all rounds. Counters stay terms."""

    def __init__(self, known: Known) -> None:
        super().__init__(known)
        self._ranges: dict[Value, range | None] = {}
        self._counters: dict[Value, frozenset[Value]] = {}

    def interval(self, form: Linear) -> Interval | None:
        """The least and the most that a sum of counters can be."""
        least = most = 0
        for term, factor in form.items():
            values = range(1, 2) if term == 1 else self._range(term) if isinstance(term, Value) else None
            if not values:
                return None
            ends = values[0] * factor, values[-1] * factor
            least, most = least + min(ends), most + max(ends)
        return least, most

    def _range(self, value: Value) -> range | None:
        if value not in self._ranges:
            self._ranges[value] = None
            for counter in counters_of(value.op) if value.is_argument else ():
                self._ranges[counter.value] = self.values(counter)
        return self._ranges[value]

    def counters_behind(self, value: Value, depth: int = 0) -> frozenset[Value]:
        """Those that the value is computed from, and those that their bounds are."""
        if value not in self._counters:
            self._counters[value] = frozenset()
            op = value.op
            own = [it.value for it in counters_of(op) if it.value is value] if value.is_argument else []
            is_computed = not value.is_argument and (
                op.interface(IndexFormula) or op.interface(IntegerFunction)
            )
            given = [use.value for use in op.operands if use.value] if own or is_computed else []
            behind = (self.counters_behind(it, depth + 1) for it in given if depth < _DEEPEST)
            self._counters[value] = frozenset(own).union(*behind)
        return self._counters[value]


class Witnesses:
    """Finds values of counters for which an op runs, provided that `outer` does and the op is not dead code.

    Those in `varied` take the values that `pick` selects, and the others their first. A condition or bound
    that cannot be worked out is taken to let the op run, unless `is_strict` or it may depend on a varied one.
    """

    def __init__(
        self,
        outer: Operation,
        varied: Collection[Value],
        pick: Callable[[range], Collection[int]],
        is_strict: bool = False,
        loop: Operation | None = None,
    ) -> None:
        self._outer = outer
        self._varied = varied
        self._pick = pick
        self._is_strict = is_strict
        self._loop = loop

    def of(self, op: Operation, start: Evaluation) -> Iterator[Evaluation]:
        inner = [op, *takewhile(lambda it: it is not self._outer, op.ancestors())]
        return self._within(inner, start, self._loop)

    def _within(
        self, inner: list[Operation], known: Evaluation, varying: Operation | None
    ) -> Iterator[Evaluation]:
        """`inner` leads from the op out to the next one to enter. `varying` is the outermost varied loop."""
        *rest, op = inner
        is_in_later_block = op.block is not op.block.region.blocks[0]
        if is_in_later_block and (varying or self._is_strict):
            return
        if not rest:
            yield known
            return
        flow = op.interface(RegionFlow) if op.parsed.understood else None
        may_assume = not self._is_strict and not (varying and _depends_on(op, varying))
        if counters := counters_of(op):
            is_varied = any(counter.value in self._varied for counter in counters)
            for numbers in product(*(self._choices(counter, known, may_assume) for counter in counters)):
                chosen: Known = {
                    it.value: n for it, n in zip(counters, numbers, strict=True) if n is not None
                }
                deeper = Evaluation({**known.known, **chosen}, self._loop)
                yield from self._within(rest, deeper, varying or (op if is_varied else None))
        elif flow and flow.branches:
            way = known.chosen(op)
            if way == rest[-1].block.region.index or (way is None and may_assume):
                yield from self._within(rest, known, varying)
        elif (not flow.repeats(op) if flow else op.has("Terminator")) or not (varying or self._is_strict):
            yield from self._within(rest, known, varying)

    def _choices(self, counter: Counter, known: Evaluation, may_assume: bool) -> Collection[int | None]:
        values = known.values(counter)
        if values is None:
            return [known.start(counter)] * may_assume
        return sorted(self._pick(values)) if values and counter.value in self._varied else values[:1]


def _depends_on(op: Operation, loop: Operation) -> bool:
    values = (use.value for use in op.operands if use.value and not use.value.op.has("ConstantLike"))
    return any(value.op is loop or loop.encloses(value.op) for value in values)
