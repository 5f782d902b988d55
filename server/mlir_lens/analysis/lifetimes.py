"""How long each buffer of a tensor function lives, and the most memory that is live at once.

A buffer lives from its allocation to its last use, or to the end of a loop that uses it in each
round. One that is allocated in a loop counts once.
"""

from contextlib import suppress
from itertools import accumulate
from typing import Literal, NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, Size, costs_of, size_of
from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.analysis.steps import STRIDE, Steps
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.nodes import Operand, Operation, Value


class Event(NamedTuple):
    kind: Literal["read", "write", "copy"]
    op: Operation


class Lifetime:
    """`first` and `last` are places in the function's ops in text order. An argument is not `allocated`."""

    __slots__ = ("allocated", "events", "first", "last", "name", "op", "size")

    def __init__(self, name: str, op: Operation, size: Size, place: int, allocated: bool) -> None:
        self.name = name
        self.op = op
        self.size = size
        self.first = self.last = place
        self.allocated = allocated
        self.events: list[Event] = []


class Timeline(NamedTuple):
    """`usage` has the allocated bytes at each of `ops`, buffers of unknown size left out."""

    ops: list[Operation]
    lifetimes: list[Lifetime]
    usage: list[int]

    @property
    def peak(self) -> int:
        return max(self.usage, default=0)

    @property
    def is_complete(self) -> bool:
        return all(buffer.size.bytes is not None for buffer in self.lifetimes if buffer.allocated)


def timeline_of(analysis: Bufferization, unit: Operation) -> Steps[Timeline]:
    memo = analysis.memo(unit)
    if timeline_of not in memo:
        costs = yield from analysis.survey(unit, costs_of)
        memo[timeline_of] = yield from _Tracer(analysis, unit, costs).run()
    return memo[timeline_of]  # type: ignore[no-any-return]


class _Tracer:
    def __init__(self, analysis: Bufferization, unit: Operation, costs: list[Cost]) -> None:
        self._analysis = analysis
        self._ops = [*unit.walk()]
        self._place = {op: number for number, op in enumerate(self._ops)}
        self._costs: dict[Operation, list[Cost]] = {}
        for cost in costs:
            self._costs.setdefault(cost.transfer.op, []).append(cost)
        self._lifetimes: list[Lifetime] = []
        # The buffers that a value may be, or that an operand is given in place of its value's.
        self._buffers: dict[Value | Operand, list[Lifetime]] = {}

    def run(self) -> Steps[Timeline]:
        unit = self._ops[0]
        for argument in unit.regions[0].arguments if unit.regions else ():
            if argument.is_tensor:
                self._begin(argument, unit, size_of(argument), allocated=False).last = len(self._ops) - 1
        for number, op in enumerate(self._ops):
            self._visit(op)
            if not number % STRIDE:
                yield
        changes = [0] * (len(self._ops) + 1)
        for buffer in self._lifetimes:
            if buffer.allocated:
                changes[buffer.first] += buffer.size.bytes or 0
                changes[buffer.last + 1] -= buffer.size.bytes or 0
        return Timeline(self._ops, self._lifetimes, [*accumulate(changes[:-1])])

    def _begin(self, holder: Value | Operand, op: Operation, size: Size, allocated: bool = True) -> Lifetime:
        links = self._analysis.facts.access(holder).links if isinstance(holder, Operand) else ()
        buffer = Lifetime(links[0].value.name if links else holder.name, op, size, self._place[op], allocated)
        self._lifetimes.append(buffer)
        self._buffers[holder] = [buffer]
        return buffer

    def _visit(self, op: Operation) -> None:
        for (kind, _, subject, _, folds, _), size, _ in self._costs.get(op, ()):
            if kind == "allocation":
                if isinstance(subject, Operand) and subject.value:
                    self._touch(self._of_value(subject.value), op, None)
                self._begin(subject, op, size)
            elif not folds:
                targets = self._buffers.get(subject) or (self._of_value(op.results[0]) if op.results else [])
                self._touch(targets, op, "copy")
        for operand in op.operands:
            if operand.is_tensor:
                access = self._analysis.facts.access(operand)
                self._touch(
                    self._of(operand), op, "write" if access.writes else "read" if access.reads else None
                )
        for result in op.results if not op.regions else ():
            if result.is_tensor:
                self._of_value(result)

    def _of(self, operand: Operand) -> list[Lifetime]:
        return self._buffers.get(operand) or (self._of_value(operand.value) if operand.value else [])

    def _of_value(self, value: Value) -> list[Lifetime]:
        if value not in self._buffers:
            self._buffers[value] = []
            facts = self._analysis.facts
            origins = [link.operand for link in facts.sources(value)]
            if not origins and (model := facts.model(value.op)):
                with suppress(*MALFORMED):
                    origins = [*filter(None, [model.inherits_layout_from(value, facts)])]
            self._buffers[value] = [
                *dict.fromkeys(buffer for origin in origins for buffer in self._of(origin))
            ]
        return self._buffers[value]

    def _touch(
        self, buffers: list[Lifetime], op: Operation, kind: Literal["read", "write", "copy"] | None
    ) -> None:
        for buffer in buffers:
            if kind:
                buffer.events.append(Event(kind, op))
            holder = op
            for outer in op.ancestors():
                if self._place.get(outer, -1) <= buffer.first:
                    break
                if (flow := outer.interface(RegionFlow)) and flow.repeats(outer):
                    holder = outer
            while children := holder.children:
                holder = children[-1]
            buffer.last = max(buffer.last, self._place[holder])
