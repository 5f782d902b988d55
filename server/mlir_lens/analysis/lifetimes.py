"""When each buffer of a function is needed and held, by the places of its ops in the text.

A tensor's buffer is the one that bufferization will give it. A buffer is needed from its allocation to its
last use, or to the end of a loop that uses it in each round. One that is allocated in a loop is shown once.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Size, size_of
from mlir_lens.analysis.figures import Figures, Measurement, figures_of, measurement_of
from mlir_lens.analysis.memory.conditions import NEVER, both
from mlir_lens.analysis.memory.levels import Life, is_needed
from mlir_lens.analysis.memory.trace import Buffer, Step, StepKind
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint

# "unknown" is a use by an op that may do anything to the buffer.
EventKind = Literal["read", "write", "copy", "free", "unknown"]
_EVENTS: dict[StepKind, EventKind] = {
    "read": "read", "reread": "read", "write": "write", "copy": "copy", "free": "free", "escape": "unknown",
}  # fmt: skip


class Event(NamedTuple):
    """A copy is an event of the buffer that it fills, from one of `sources`."""

    kind: EventKind
    op: Operation
    sources: Sequence["Lifetime"] = ()


class Lifetime:
    """`first`, `last` and `released` are places in the function's ops in text order.

    It is needed until `last` because of `last_use`, and freed at `released` or never. An argument, a global
    or a buffer of unknown origin is not `allocated`, and is taken to last until the function ends.
    """

    __slots__ = ("allocated", "events", "first", "last", "last_use", "name", "op", "released", "size")

    def __init__(self, name: str, op: Operation, size: Size, place: int, allocated: bool) -> None:
        self.name = name
        self.op = self.last_use = op
        self.size = size
        self.first = self.last = place
        self.released: int | None = None
        self.allocated = allocated
        self.events: list[Event] = []


class Timeline(NamedTuple):
    """`usage` has the bytes that are needed at each of `ops`, and `held` those that are held.

    The most is needed at `peak_place`: the buffers `live_at_peak`, and `in_callee` bytes if that is a call.
    """

    ops: list[Operation]
    lifetimes: list[Lifetime]
    usage: list[int]
    held: list[int]
    figures: Figures
    peak_place: int
    live_at_peak: list[Lifetime]
    in_callee: int


def timeline_of(analysis: Bufferization, function: Operation) -> Timeline:
    ops, figures = [*function.walk()], figures_of(analysis, function)
    if figures.is_broken:
        return Timeline(ops, [], [0] * len(ops), [0] * len(ops), figures, 0, [], 0)
    return _Drawing(ops, measurement_of(analysis, function)).timeline(figures)


class _Drawing:
    def __init__(self, ops: list[Operation], measured: Measurement) -> None:
        self._ops = ops
        self._measured = measured
        self._steps = measured.trace.steps
        self._place = {op: number for number, op in enumerate(ops)}
        self._by_site: dict[object, Lifetime] = {}
        self._lifetimes: dict[Buffer, Lifetime] = {}

    def timeline(self, figures: Figures) -> Timeline:
        measured = self._measured
        for buffer in measured.trace.buffers:
            checkpoint()
            self._add(buffer, measured.lives.get(buffer))
        self._add_events()
        # A step that names all its buffers says more than a call.
        calls = measured.trace.calls
        time = max(
            range(len(self._steps)), key=lambda it: (measured.needed[it], it not in calls), default=None
        )
        live = [] if time is None else self._live_at(time)
        is_call = time is not None and time in calls
        return Timeline(
            self._ops,
            sorted(self._by_site.values(), key=lambda it: it.first),
            self._by_place(measured.needed),
            self._by_place(measured.held),
            figures,
            0 if time is None else self._place.get(self._steps[time].op, 0),
            [*dict.fromkeys(self._lifetimes[buffer] for buffer in live)],
            max(figures.live_bytes - sum(it.size or 0 for it in live), 0) if is_call else 0,
        )

    def _live_at(self, time: int) -> list[Buffer]:
        path, lives = self._steps[time].path, self._measured.lives
        live = [it for it in lives if is_needed(it) and it.time <= time <= lives[it].needed_until]
        return sorted((it for it in live if both(it.born, path) is not NEVER), key=lambda it: -(it.size or 0))

    def _add(self, buffer: Buffer, life: Life | None) -> None:
        origin, allocated = buffer.origin, buffer.origin.is_allocated
        uses = self._steps[life.last_use].use if life else None
        value = origin.source if isinstance(origin.source, Value) else uses and uses.value
        is_constant = origin.kind == "global" and isinstance(origin.source, Value)
        if value is None or is_constant or (allocated and not is_needed(buffer)):
            return
        op = self._steps[buffer.time].op if allocated else value.op
        if (op, origin) not in self._by_site:
            size = Size(buffer.size) if buffer.size is not None else size_of(value)
            self._by_site[op, origin] = Lifetime(origin.name, op, size, self._place.get(op, 0), allocated)
        lifetime = self._lifetimes[buffer] = self._by_site[op, origin]
        if not allocated or life is None:
            lifetime.last = len(self._ops) - 1
            return
        step = self._steps[life.last_use]
        if (last := self._end_of(step, life)) >= lifetime.last:
            lifetime.last, lifetime.last_use = last, step.op
        if life.freed is not None:
            op = life.scope.last_op if life.scope else self._steps[life.freed].op
            lifetime.released = max(self._last_within(op), lifetime.last, lifetime.released or 0)

    def _end_of(self, step: Step, life: Life) -> int:
        if life.needed_until == len(self._steps) - 1 and step.kind == "escape":
            return len(self._ops) - 1
        loop = step.repeated_by
        is_in_regions = step.use is None or not step.op.interface(RegionFlow)
        last = self._last_within(step.op) if is_in_regions else self._place.get(step.op, 0)
        last = max(last, self._place.get(self._steps[life.needed_until].op, 0))
        return max(last, self._last_within(loop.op)) if loop and loop.trips != 1 else last

    def _last_within(self, op: Operation) -> int:
        while children := op.children:
            op = children[-1]
        return self._place.get(op, 0)

    def _add_events(self) -> None:
        seen = set()
        for time, step in enumerate(self._steps):
            checkpoint()
            kind = _EVENTS.get(step.kind)
            if kind == "write" and step.op.interface(Copies):
                kind = "copy"
            for lifetime in self._of(step) if kind else ():
                if kind and (lifetime, kind, step.op) not in seen:
                    seen.add((lifetime, kind, step.op))
                    near = self._steps[max(time - 1, 0) : time + 2] if kind == "copy" else ()
                    reads = [it for it in near if it.op is step.op and it.kind == "read"]
                    sources = [it for read in reads[:1] for it in self._of(read) if it is not lifetime]
                    lifetime.events.append(Event(kind, step.op, sources))
                    # A loop can carry a buffer back to before its allocation.
                    lifetime.first = min(lifetime.first, self._place.get(step.op, lifetime.first))

    def _of(self, step: Step) -> list[Lifetime]:
        return [self._lifetimes[it.buffer] for it in step.targets if it.buffer in self._lifetimes]

    def _by_place(self, levels: Sequence[int]) -> list[int]:
        """An op that has no step has what is there both before and after it."""
        known: list[int | None] = [None] * len(self._ops)
        for step, level in zip(self._steps, levels, strict=True):
            place = self._place.get(step.op, 0)
            if step.use or not step.op.regions or step.kind == "allocate":
                known[place] = max(known[place] or 0, level)

        def carried(last: int, level: int | None) -> int:
            return last if level is None else level

        before = [*accumulate(known, carried, initial=0)][1:]
        after = [
            *accumulate(known[::-1], carried, initial=before[-1] if levels is self._measured.held else 0)
        ]
        return [*map(min, before, after[:0:-1])]
