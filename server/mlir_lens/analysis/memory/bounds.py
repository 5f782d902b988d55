"""Indices, slices and transfers that lie outside their memref or tensor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from mlir_lens.analysis.index_values import Linear
from mlir_lens.analysis.memory.fault import MemoryFault, Site
from mlir_lens.analysis.memory.footprints import reach_of
from mlir_lens.analysis.memory.implicit_rounds import implicit_loop_around, rounds_of, with_numbers
from mlir_lens.analysis.memory.numbers import Evaluation, Known, added, number_in
from mlir_lens.analysis.memory.rounds import Ranges, Witnesses
from mlir_lens.interfaces.execution import Chooses
from mlir_lens.interfaces.indices import Extent
from mlir_lens.interfaces.reach import Stretch, is_masked
from mlir_lens.ir.affine import Dim, Symbol, leaves
from mlir_lens.ir.nodes import Operand, Operation, Value

_MOST_WITNESSES = 256


class BoundsCheck:
    """With `known` arguments, only what surely runs for those is reported."""

    def __init__(self, function: Operation, known: Known) -> None:
        self._function = function
        self.ranges = Ranges(known)
        self._implicit: dict[Operation, list[Mapping[Value, int]]] = {}

    def fault(self, op: Operation) -> MemoryFault | None:
        reach = reach_of(op)
        container = reach.container.value if reach else None
        if reach is None or container is None or is_masked(op):
            return None
        for dimension, stretch in enumerate(reach.stretches):
            if not stretch.clips and self._is_suspect(stretch, container, dimension):
                rounds = self._counted_rounds(op, stretch, container, dimension)
                if found := self._witnessed(reach.container, reach.stretches, dimension, rounds):
                    return found
        implicit = [*self._implicit_rounds(op)]
        for dimension, stretch in enumerate(reach.stretches if implicit else ()):
            if not stretch.clips and (
                found := self._witnessed(reach.container, reach.stretches, dimension, implicit)
            ):
                return found
        return None

    def _counted_rounds(
        self, op: Operation, stretch: Stretch, container: Value, dimension: int
    ) -> Iterator[Evaluation]:
        """The first and last, and those just past a bound, which a wrong condition may let through."""
        first, last = _ends(stretch, self.ranges)
        beyond = [added(first, {1: 1}), added(last or {}, self.ranges.extent(container, dimension), -1)]
        edges = [-form.get(1, 0) // n for form in beyond for term, n in form.items() if term != 1]

        def pick(values: range) -> set[int]:
            places = {(edge - values.start) // values.step + up for edge in edges for up in (0, 1)}
            return {values[0], values[-1], *(values[at] for at in places if 0 <= at < len(values))}

        is_guarded = any(it.interface(Chooses) for it in op.ancestors())
        choose = pick if is_guarded else lambda values: {values[0], values[-1]}
        search = Witnesses(self._function, self._counters(stretch), choose, bool(self.ranges.known))
        return islice(search.of(op, Evaluation(self.ranges.known)), _MOST_WITNESSES)

    def _implicit_rounds(self, op: Operation) -> Iterator[Evaluation]:
        loop = implicit_loop_around(op)
        if loop is None:
            return
        outside = Witnesses(self._function, (), lambda values: values[:1], bool(self.ranges.known))
        inside = Witnesses(loop, (), lambda values: values[:1], is_strict=True)
        for known in islice(outside.of(loop, Evaluation(self.ranges.known)), 1):
            if loop not in self._implicit:
                self._implicit[loop] = [*islice(rounds_of(loop, known), _MOST_WITNESSES)]
            for given in filter(None, self._implicit[loop]):
                yield from islice(inside.of(op, with_numbers(known, given)), 1)

    def _is_suspect(self, stretch: Stretch, container: Value, dimension: int) -> bool:
        first, last = _ends(stretch, self.ranges)
        if last is None:
            return False
        lowest = self.ranges.interval(first)
        excess = self.ranges.interval(added(last, self.ranges.extent(container, dimension), -1))
        if (lowest and lowest[0] < 0) or (excess and excess[1] >= 0):
            return True
        return not (lowest and excess) and bool(self._counters(stretch))

    def _counters(self, stretch: Stretch) -> frozenset[Value]:
        values = [use.value for use in _inputs(stretch) if use.value]
        return frozenset().union(*map(self.ranges.counters_behind, values))

    def _witnessed(
        self,
        container: Operand,
        stretches: Sequence[Stretch],
        dimension: int,
        witnesses: Iterable[Evaluation],
    ) -> MemoryFault | None:
        assert container.value
        stretch, counters = stretches[dimension], self._counters(stretches[dimension])
        for known in witnesses:
            first, last = _ends(stretch, known)
            counts = [known.number(it.size) for it in stretches]
            count, extent = counts[dimension], known.extent(container.value, dimension)
            if last is None or count is None or any(it is not None and it <= 0 for it in counts):
                continue
            for end in (first, last):
                index, excess = number_in(end), number_in(added(end, extent, -1))
                if (index is not None and index < 0) or (excess is not None and excess >= 0):
                    rounds = {it: known.known[it] for it in counters if it in known.known}
                    where = f" in dimension {dimension}" * (len(stretches) > 1)
                    return _fault(container, stretch, _problem(container, end, extent, where), rounds)
        return None


def _ends(stretch: Stretch, known: Evaluation) -> tuple[Linear, Linear | None]:
    first, stride = known.of_formula(stretch.offset), known.number(stretch.stride)
    if stretch.size == 1 or stretch.runs_on:
        return first, first
    return first, None if stride is None else added(first, added(known.linear(stretch.size), {1: -1}), stride)


def _inputs(stretch: Stretch) -> list[Operand]:
    expr, inputs, dims = stretch.offset
    places = [
        it.position + dims * isinstance(it, Symbol) for it in leaves(expr) if isinstance(it, Dim | Symbol)
    ]
    items = [*(inputs[place] for place in places), stretch.size, stretch.stride]
    return [it.shaped if isinstance(it, Extent) else it for it in items if not isinstance(it, int)]


def _problem(container: Operand, index: Linear, extent: Linear, where: str) -> str:
    number, size = number_in(index), number_in(extent)
    if number is not None and number < 0:
        return f"index {number}{where} is before the start of {container.name}"
    if number is None or size is None:
        return f"this reaches past the end of {container.name}{where}, whatever its size"
    there = " there" * bool(where)
    return f"index {number}{where} is past the end of {container.name}, whose size{there} is {size}"


def _fault(container: Operand, stretch: Stretch, problem: str, rounds: dict[Value, int]) -> MemoryFault:
    ordered = sorted(rounds, key=lambda counter: (len([*counter.op.ancestors()]), counter.index))
    when = " and ".join(f"{counter.name} is {rounds[counter]}" for counter in ordered)
    related: list[tuple[Site, str]] = [(it, f"{it.name} takes the value {rounds[it]}") for it in ordered]
    if container.value:
        related.append((container.value, f"{container.name} is defined here"))
    place = next(iter(_inputs(stretch)), container)
    return MemoryFault("out-of-bounds", place, problem + f", when {when}" * bool(when), related)
