"""How many bytes are held, and how many are needed, at each step of a trace."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, both, negated, table_over, without
from mlir_lens.analysis.memory.trace import BlockRun, Buffer, Trace
from mlir_lens.ir.nodes import Value
from mlir_lens.pausing import checkpoint

# Beyond these, buffers that exclude each other are counted as if they did not.
_MOST_CONDITIONS = 24
_MOST_UNKNOWNS = 8


class Life(NamedTuple):
    """The times of a buffer's last use, until which it is needed, and at which it is freed if it is."""

    last_use: int
    needed_until: int
    freed: int | None
    scope: BlockRun | None


class _Ledger:
    """A sum of bytes, each under a condition."""

    def __init__(self) -> None:
        self._sure = 0
        self._by_condition: dict[Condition, int] = {}
        self._entries: dict[Buffer, tuple[Condition, int]] = {}
        self._most: dict[Condition, int] = {}

    def set(self, buffer: Buffer, condition: Condition, size: int) -> None:
        if old := self._entries.pop(buffer, None):
            self._add(old[0], -old[1])
        if condition is not NEVER and size:
            is_full = len(self._by_condition) >= _MOST_CONDITIONS and condition not in self._by_condition
            self._entries[buffer] = ALWAYS if is_full else condition, size
            self._add(*self._entries[buffer])

    def _add(self, condition: Condition, size: int) -> None:
        if condition is ALWAYS:
            self._sure += size
            return
        self._most = {}
        self._by_condition[condition] = self._by_condition.get(condition, 0) + size
        if not self._by_condition[condition]:
            del self._by_condition[condition]

    def most(self, path: Condition) -> int:
        """The largest sum of any run that takes this path."""
        if not self._by_condition:
            return self._sure
        if path not in self._most:
            groups: list[tuple[set[int], list[tuple[Condition, int]]]] = [({*path.unknowns}, [])]
            for condition, size in self._by_condition.items():
                unknowns, members = {*condition.unknowns}, [(condition, size)]
                for group in [it for it in groups if not unknowns.isdisjoint(it[0])]:
                    groups.remove(group)
                    unknowns, members = unknowns | group[0], members + group[1]
                groups.append((unknowns, members))
            self._most[path] = sum(_most_of(tuple(sorted(it)), members, path) for it, members in groups)
        return self._sure + self._most[path]


def _most_of(unknowns: tuple[int, ...], members: Sequence[tuple[Condition, int]], path: Condition) -> int:
    path = path if path.unknowns and path.unknowns[0] in unknowns else ALWAYS
    if len(unknowns) > _MOST_UNKNOWNS:
        return sum(size for condition, size in members if size > 0 and both(condition, path) is not NEVER)
    # Each set of rows has one sum.
    sums = [(table_over(path, unknowns), 0)]
    for condition, size in members:
        table = table_over(condition, unknowns)
        sums = [
            it
            for rows, total in sums
            for it in ((rows & table, total + size), (rows & ~table, total))
            if it[0]
        ]
    return max((total for _, total in sums), default=0)


def lives_of(trace: Trace) -> dict[Buffer, Life]:
    """A buffer that can be reached in ways that we do not follow is needed until it is freed."""
    end = len(trace.steps) - 1
    last_use: dict[Buffer, int] = {}
    needed: dict[Buffer, int] = {}
    freed: dict[Buffer, int] = {}
    scopes: dict[Buffer, BlockRun] = {}
    for time, step in enumerate(trace.steps):
        checkpoint()
        loop = step.repeated_by
        until = loop.end - 1 if loop and loop.trips != 1 else time
        for buffer, *_ in step.targets:
            if step.kind in ("free", "release"):
                freed[buffer] = time
            elif step.kind != "doubt":
                if until >= needed.get(buffer, 0):
                    needed[buffer] = until
                    last_use[buffer] = time if step.use or buffer not in last_use else last_use[buffer]
                if (
                    buffer.is_managed
                    and step.scope
                    and (buffer not in scopes or step.scope.end > scopes[buffer].end)
                ):
                    scopes[buffer] = step.scope
    lives = {}
    for buffer, until in needed.items():
        scope = scopes.get(buffer)
        if scope:
            gone = None if buffer in trace.returned else max(scope.end - 1, until)
        else:
            gone = freed.get(buffer) if buffer.held is NEVER else None
        until = max(until, end if gone is None else gone) if buffer.is_lost and _is_named(buffer) else until
        lives[buffer] = Life(last_use[buffer], until, gone, scope)
    return lives


def _is_named(buffer: Buffer) -> bool:
    """False for what stands for the leaks of a callee, which nothing needs."""
    return isinstance(buffer.origin.source, Value)


def held_levels(
    trace: Trace, lives: Mapping[Buffer, Life], in_callees: Mapping[int, int], counts_arguments: bool = False
) -> list[int]:
    """`in_callees` has by time what a call adds while it runs. A freed argument may count as a gain."""
    ending = defaultdict(list)
    for buffer, life in lives.items():
        if buffer.is_managed and life.freed is not None:
            ending[life.freed].append(buffer)
    ledger, levels = _Ledger(), []
    held: dict[Buffer, Condition] = {}
    for time, step in enumerate(trace.steps):
        checkpoint()
        if step.kind == "allocate":
            buffer = step.targets[0].buffer
            held[buffer] = buffer.born
            ledger.set(buffer, buffer.born, _total(buffer))
        levels.append(ledger.most(step.path) + in_callees.get(time, 0))
        for buffer, when, *_ in step.targets if step.kind in ("free", "release") else ():
            held[buffer] = without(held.get(buffer, ALWAYS), both(step.path, when) if step.use else ALWAYS)
            if buffer.origin.is_allocated:
                ledger.set(buffer, held[buffer], _total(buffer))
            elif counts_arguments and buffer.origin.kind == "argument":
                ledger.set(buffer, negated(held[buffer]), -_total(buffer))
        for buffer in ending.get(time, ()):
            ledger.set(buffer, NEVER, 0)
    return levels


def needed_levels(trace: Trace, lives: Mapping[Buffer, Life], in_callees: Mapping[int, int]) -> list[int]:
    ending = defaultdict(list)
    for buffer, life in lives.items():
        ending[life.needed_until].append(buffer)
    ledger, levels = _Ledger(), []
    for time, step in enumerate(trace.steps):
        checkpoint()
        if step.kind == "allocate" and is_needed(buffer := step.targets[0].buffer):
            ledger.set(buffer, buffer.born, _total(buffer) if buffer.is_lost else buffer.size or 0)
        levels.append(ledger.most(step.path) + in_callees.get(time, 0))
        for buffer in ending.get(time, ()):
            ledger.set(buffer, NEVER, 0)
    return levels


def is_needed(buffer: Buffer) -> bool:
    return buffer.origin.is_allocated and _is_named(buffer) and not buffer.is_clone


def _total(buffer: Buffer) -> int:
    return (buffer.size or 0) * (buffer.count or 1)


def gap_causes(trace: Trace, lives: Mapping[Buffer, Life], held: Sequence[int]) -> list[str]:
    """Why buffers that are no longer needed are still held at the peak, by the most bytes first."""
    time = max(range(len(held)), key=held.__getitem__, default=0)
    sizes: Counter[str] = Counter()
    for buffer, life in lives.items():
        is_held = (
            buffer.origin.is_allocated and buffer.time <= time and (life.freed is None or life.freed >= time)
        )
        if is_held and (life.needed_until < time or not is_needed(buffer) or buffer.count != 1):
            if buffer.is_managed:
                cause = "clone" if buffer.is_clone else "pipeline"
            else:
                cause = "stack" if buffer.origin.kind == "stack" else "leak" if life.freed is None else "late"
            sizes[cause] += _total(buffer)
    return [cause for cause, _ in sizes.most_common()]
