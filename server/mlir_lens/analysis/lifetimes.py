"""How long each buffer of a function lives, and the most memory that is live at once.

A tensor's buffer is the one that bufferization will give it. A buffer lives from its allocation to its
last use, a dealloc included, or to the end of a loop that uses it in each round. One that is allocated in
a loop counts once. One whose uses cannot all be seen lives until it is freed, or else to the end.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Literal, NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, Size, costs_of, size_of
from mlir_lens.analysis.memory.effects import Memory
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.pausing import checkpoint

# "unknown" is a use by an op that may do anything to the buffer.
EventKind = Literal["read", "write", "copy", "free", "unknown"]


class Event(NamedTuple):
    """A copy is an event of the buffer that it fills, from one of `sources`."""

    kind: EventKind
    op: Operation
    sources: Sequence["Lifetime"] = ()


class Lifetime:
    """`first` and `last` are places in the function's ops in text order.

    An argument, a global, a call's tensor or a buffer of unknown origin is not `allocated`, and is taken to
    last until the function ends.
    """

    __slots__ = ("allocated", "events", "first", "last", "name", "op", "size")

    def __init__(self, name: str, op: Operation, size: Size, place: int, allocated: bool) -> None:
        self.name = name
        self.op = op
        self.size = size
        self.first = self.last = place
        self.allocated = allocated
        self.events: list[Event] = []


class Timeline(NamedTuple):
    """`usage` has the allocated bytes at each of `ops`, buffers of unknown size left out.

    The counts cover what memref ops spell out, and what bufferization will emit. A memref that a callee
    allocates and returns is `received`, and is in `usage` but not in `allocations`.
    """

    ops: list[Operation]
    lifetimes: list[Lifetime]
    usage: list[int]
    copies: int
    folding_copies: int
    received: int

    @property
    def allocations(self) -> int:
        return sum(buffer.allocated for buffer in self.lifetimes) - self.received

    @property
    def peak(self) -> int:
        return max(self.usage, default=0)

    @property
    def is_complete(self) -> bool:
        return all(buffer.size.bytes is not None for buffer in self.lifetimes if buffer.allocated)


def timeline_of(analysis: Bufferization, unit: Operation) -> Timeline:
    memo, memory = analysis.memo(unit), memory_of(unit)
    timeline: Timeline | None
    timeline, rests_on = memo.get(timeline_of, (None, None))
    if timeline is None or rests_on not in (None, memory):
        tracer = _Tracer(analysis, memory, unit, analysis.survey(unit, costs_of))
        timeline = tracer.run()
        # What calls do to memrefs can change with an edit anywhere in the chunk, and so does `memory`.
        memo[timeline_of] = timeline, memory if tracer.met_memrefs else None
    return timeline


def allocates_memrefs(function: Operation) -> bool:
    """Itself, or by taking a new buffer from a callee."""
    memory = memory_of(function)
    for op in function.walk():
        if any(map(is_memref, op.results)) and any(a.kind == "allocate" for a in memory.own_accesses(op)):
            return True
        checkpoint()
    return False


class _Tracer:
    def __init__(self, analysis: Bufferization, memory: Memory, unit: Operation, costs: list[Cost]) -> None:
        self._analysis = analysis
        self._memory = memory
        self._ops = [*unit.walk()]
        self._place = {op: number for number, op in enumerate(self._ops)}
        self._costs: dict[Operation, list[Cost]] = {}
        for cost in costs:
            self._costs.setdefault(cost.transfer.op, []).append(cost)
        self._lifetimes: list[Lifetime] = []
        # The buffers that a tensor may be, or that an operand is given in place of its value's.
        self._buffers: dict[Value | Operand, list[Lifetime]] = {}
        self._origins: dict[Origin, list[Lifetime]] = {}
        self._copies = self._folding_copies = self._received = 0
        self.met_memrefs = False

    def run(self) -> Timeline:
        unit = self._ops[0]
        for argument in unit.regions[0].arguments if unit.regions else ():
            if argument.is_tensor:
                self._buffers[argument] = [self._from_outside(argument.name, argument)]
            elif is_memref(argument):
                self._of_memref(argument)
        for op in self._ops:
            self._visit_tensors(op)
            if any(map(is_memref, op.operands)) or any(map(is_memref, op.results)):
                self._visit_memrefs(op)
            checkpoint()
        for origin, buffers in self._origins.items():
            if origin.is_allocated:
                self._keep_if_lost(origin, buffers[0])
                checkpoint()
        changes = [0] * (len(self._ops) + 1)
        for buffer in self._lifetimes:
            if buffer.allocated:
                changes[buffer.first] += buffer.size.bytes or 0
                changes[buffer.last + 1] -= buffer.size.bytes or 0
        usage = [*accumulate(changes[:-1])]
        return Timeline(self._ops, self._lifetimes, usage, self._copies, self._folding_copies, self._received)

    def _begin(self, name: str, op: Operation, size: Size) -> Lifetime:
        self._lifetimes.append(Lifetime(name, op, size, self._place.get(op, 0), allocated=True))
        return self._lifetimes[-1]

    def _from_outside(self, name: str, value: Value) -> Lifetime:
        buffer = Lifetime(name, value.op, size_of(value), self._place.get(value.op, 0), allocated=False)
        buffer.last = len(self._ops) - 1
        self._lifetimes.append(buffer)
        return buffer

    def _visit_tensors(self, op: Operation) -> None:
        for cost in self._costs.get(op, ()):
            self._transfer(cost)
        for operand in op.operands:
            if operand.is_tensor:
                access, buffers = self._analysis.facts.access(operand), self._of(operand)
                self._touch(buffers, op)
                if access.reads:
                    self._note(buffers, Event("read", op))
                if access.writes:
                    self._note(buffers, Event("write", op))
        for result in op.results if not op.regions else ():
            if result.is_tensor:
                self._of_tensor(result)

    def _transfer(self, cost: Cost) -> None:
        op, subject = cost.transfer.op, cost.transfer.subject
        value = subject.value if isinstance(subject, Operand) else subject
        # A result is a copy's source only if the op's own buffer for it is replaced.
        sources = self._of_tensor(value) if value and (value is not subject or value in self._buffers) else []
        # A new buffer with no copy needs the old one only to ask for its dynamic sizes.
        if cost.transfer.kind == "copy" or cost.size.factors:
            self._touch(sources, op, throughout=False)
        if cost.transfer.kind == "allocation":
            links = self._analysis.facts.access(subject).links if isinstance(subject, Operand) else ()
            name = links[0].value.name if links else subject.name
            self._buffers[subject] = [self._begin(name, op, cost.size)]
        elif cost.transfer.folds:
            self._folding_copies += 1
        else:
            self._copies += 1
            targets = self._buffers.get(subject) or self._destinations(op, subject)
            sources = [source for source in sources if source not in targets]
            for source in sources:
                source.events.append(Event("read", op))
            self._note(targets, Event("copy", op, sources))

    def _destinations(self, op: Operation, source: Operand | Value) -> list[Lifetime]:
        """Where a copy goes that fills no buffer of its own."""
        if op.results:
            return self._of_tensor(op.results[0])
        others = [use for use in op.operands if use is not source and (use.is_tensor or is_memref(use))]
        return self._of(others[0]) if others else []

    def _visit_memrefs(self, op: Operation) -> None:
        for result in filter(is_memref, op.results):
            self._of_memref(result)
        for operand in filter(is_memref, op.operands):
            self._touch(self._of(operand), op)
        accesses = [(a.kind, self._of_memref(a.value)) for a in self._memory.own_accesses(op) if a.value]
        is_copy = op.interface(Copies) is not None and op not in self._costs
        self._copies += is_copy
        sources = [buffer for kind, buffers in accesses if kind == "read" for buffer in buffers]
        for kind, buffers in accesses:
            if is_copy and kind == "write":
                self._note(buffers, Event("copy", op, [found for found in sources if found not in buffers]))
            elif kind not in ("allocate", "print"):
                self._note(buffers, Event(kind, op))

    def _keep_if_lost(self, origin: Origin, buffer: Lifetime) -> None:
        escapes = self._memory.escapes(origin.source) if isinstance(origin.source, Value) else []
        # The tensor that a memref is turned into is followed like any other.
        lost = [
            escape
            for escape in escapes
            if escape.loses_track and not (escape.kind == "converted" and self._wraps_memref(escape.use.op))
        ]
        if lost and not any(event.kind == "free" for event in buffer.events):
            buffer.last = len(self._ops) - 1

    def _wraps_memref(self, op: Operation) -> bool:
        is_bufferizable = self._analysis.facts.model(op) is not None
        return is_bufferizable and len(op.operands) == 1 and is_memref(op.operands[0])

    def _of(self, operand: Operand) -> list[Lifetime]:
        if operand.value is None:
            return []
        if is_memref(operand):
            return self._of_memref(operand.value)
        return self._buffers.get(operand) or self._of_tensor(operand.value)

    def _of_tensor(self, value: Value) -> list[Lifetime]:
        if value not in self._buffers:
            self._buffers[value] = []
            facts = self._analysis.facts
            origins = [link.operand for link in facts.sources(value)]
            if not origins and value.op.has("CallOpInterface"):
                self._buffers[value] = [self._from_outside(value.name, value)]
                return self._buffers[value]
            if not origins and self._wraps_memref(value.op):
                origins = [*value.op.operands]
            elif not origins and (model := facts.model(value.op)):
                with suppress(*MALFORMED):
                    origins = [*filter(None, [model.inherits_layout_from(value, facts)])]
            self._buffers[value] = [
                *dict.fromkeys(buffer for origin in origins for buffer in self._of(origin))
            ]
        return self._buffers[value]

    def _of_memref(self, value: Value) -> list[Lifetime]:
        self.met_memrefs = True
        # Sets have no lasting order, and the picture should not change from run to run.
        origins = sorted(self._memory.origins(value), key=self._position_of)
        for origin in origins:
            if origin not in self._origins:
                self._origins[origin] = []
                self._origins[origin] = self._starting_at(origin, value)
        return [*dict.fromkeys(buffer for origin in origins for buffer in self._origins[origin])]

    def _position_of(self, origin: Origin) -> tuple[int, str]:
        return self._place.get(origin.source.op, 0) if isinstance(origin.source, Value) else 0, origin.name

    def _starting_at(self, origin: Origin, seen_as: Value) -> list[Lifetime]:
        source = origin.source if isinstance(origin.source, Value) else seen_as
        op = source.op
        if origin.is_allocated:
            self._received += op.has("CallOpInterface")
            return [self._begin(origin.name, op, size_of(source))]
        if self._analysis.facts.model(op) and len(op.operands) == 1 and op.operands[0].is_tensor:
            return self._of(op.operands[0])
        return [self._from_outside(origin.name, source)]

    def _note(self, buffers: list[Lifetime], event: Event) -> None:
        self._touch(buffers, event.op)
        for buffer in buffers:
            buffer.events.append(event)

    def _touch(self, buffers: list[Lifetime], op: Operation, throughout: bool = True) -> None:
        """Unless `throughout`, the buffers are done with before the op's regions run."""
        for buffer in buffers:
            holder = op
            for outer in op.ancestors():
                if self._place.get(outer, -1) <= buffer.first:
                    break
                if (flow := outer.interface(RegionFlow)) and flow.repeats(outer):
                    holder = outer
            while (throughout or holder is not op) and (children := holder.children):
                holder = children[-1]
            # A loop can carry a buffer back to before its allocation.
            buffer.first = min(buffer.first, self._place[op])
            buffer.last = max(buffer.last, self._place[holder])
