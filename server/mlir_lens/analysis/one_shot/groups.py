"""Decides, operand by operand, what stays in place within one group of values that could alias.

No decision in one group bears on another, so each is solved alone and kept until an edit touches it.
"""

from collections.abc import Callable, Sequence
from typing import Any

from mlir_lens.analysis.one_shot.conflicts import Cause, ConflictRules, Race, ReadOnly
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.ordering import Ordering
from mlir_lens.analysis.one_shot.windows import Windows
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.pausing import checkpoint


class AliasSet:
    """Values that may share a buffer. The numbers are masks over the group's reads and writes."""

    __slots__ = ("cover", "is_read", "members", "race", "read_only", "reads", "write", "writes")

    def __init__(self, value: Value) -> None:
        self.members = [value]
        self.reads = self.cover = self.writes = 0
        self.is_read = False
        # One of its in-place writes, one of those that races, and a member that must not be written.
        self.write: Operand | None = None
        self.race: Race | None = None
        self.read_only: tuple[Value, str] | None = None


class Group:
    """`unavoidable` holds conflicts among pinned operands, on which the pass gives up."""

    __slots__ = ("out_of_place", "sets", "unavoidable", "values")

    def __init__(self, values: list[Value]) -> None:
        self.values = values
        self.sets: dict[Value, AliasSet] = {}
        self.out_of_place: dict[Operand, Cause] = {}
        self.unavoidable: dict[Operand, Cause] = {}


def connected_values(start: Value, facts: TensorFacts) -> list[Value]:
    values: list[Value] = [start]
    seen: set[Value | None] = {start, None}
    access, sources = facts.access, facts.sources
    for value in values:
        checkpoint()
        for link in sources(value):
            if (earlier := link.operand.value) not in seen and earlier:
                seen.add(earlier)
                values.append(earlier)
        for use in value.uses or facts.uses(value):
            links = access(use).links
            if not links and "Terminator" in use.op.parsed.traits:
                links = facts.yielded_links(use.op.block.region.op).get(use, ())
            for link in links:
                if link.value not in seen:
                    seen.add(link.value)
                    values.append(link.value)
    return values


class GroupSolver:
    def __init__(self, values: list[Value], facts: TensorFacts, ordering: Ordering) -> None:
        self._facts, self._ordering = facts, ordering
        self._group = Group(values)
        self._sets = self._group.sets
        self._uses = [use for value in values for use in value.uses or facts.uses(value)]
        self._rules = ConflictRules(facts, ordering)
        access = facts.access
        writes = [use for use in self._uses if access(use).writes]
        reads = (
            [use for use in self._uses if access(use).reads or facts.needs_contents(use)] if writes else []
        )
        self._reads = set(reads)
        self._windows = Windows(reads, writes, facts, ordering, self._rules)

    def solve(self, rank: Callable[[Operation], Any], descending: bool) -> Group:
        """`rank` gives the order in which ops are decided. An op's operands always go from first to last."""
        group, access = self._group, self._facts.access
        # An operand that neither writes nor makes an alias changes nothing, and stays in place.
        active = [use for use in self._uses if (found := access(use)).writes or found.links]
        active.sort(key=lambda use: use.index)
        active.sort(key=lambda use: rank(use.op), reverse=descending)
        pinned = [use for use in active if access(use).pinned]
        for use in pinned:
            self._keep_in_place(use, self._sets_around(use))
        if any(access(use).writes for use in pinned):
            self._find_unavoidable()
        for use in active:
            checkpoint()
            _, writes, _, is_pinned = access(use)
            if not is_pinned:
                sets, write = self._sets_around(use), use if writes else None
                if cause := self._read_only(write, sets) or self._interference(write, sets, within=False):
                    group.out_of_place[use] = cause
                else:
                    self._keep_in_place(use, sets)
        return self._finish()

    def _finish(self) -> Group:
        group = self._group
        for alias_set in group.sets.values():
            alias_set.reads = alias_set.cover = alias_set.writes = 0
        return group

    def _find_unavoidable(self) -> None:
        for use in sorted(self._uses, key=lambda use: (self._ordering.end(use.op), use.index)):
            if self._facts.model(use.op):
                sets = self._sets_around(use)
                read_only = self._read_only(None, sets) if self._facts.access(use).pinned else None
                if cause := self._interference(None, sets, within=True) or read_only:
                    self._group.unavoidable[use] = cause
                    return

    def _new_set(self, value: Value) -> AliasSet:
        alias_set = self._sets[value] = AliasSet(value)
        if reason := self._facts.read_only_reason(value):
            alias_set.read_only = value, reason
        for use in value.uses or self._facts.uses(value):
            if use in self._reads:
                bit, cover = self._windows.masks(use)
                alias_set.is_read = True
                alias_set.reads |= bit
                alias_set.cover |= cover
        return alias_set

    def _sets_around(self, use: Operand) -> list[AliasSet]:
        assert use.value
        sets = [self._sets.get(use.value) or self._new_set(use.value)]
        for link in self._facts.access(use).links:
            other = self._sets.get(link.value) or self._new_set(link.value)
            if other not in sets:
                sets.append(other)
        return sets

    def _read_only(self, write: Operand | None, sets: Sequence[AliasSet]) -> ReadOnly | None:
        for alias_set in sets:
            if alias_set.read_only:
                write = write or next((other.write for other in sets if other.write), None)
                return ReadOnly(*alias_set.read_only, write) if write else None
        return None

    def _interference(self, write: Operand | None, sets: Sequence[AliasSet], within: bool) -> Cause | None:
        """A set is free of conflicts in itself, so unless asked only those between sets are sought."""
        race = self._rules.race(write) if write else None
        is_read = False
        for alias_set in sets:
            race, is_read = race or alias_set.race, is_read or alias_set.is_read
        if race and is_read:
            return race
        own = 1 << self._windows.write_number[write] if write else 0
        for reading in sets:
            others = 0
            for writing in sets:
                if within or writing is not reading:
                    others |= writing.writes
            for writes in (own & reading.cover, others & reading.cover):
                if writes and (conflict := self._windows.first_conflict(reading.reads, writes)):
                    return conflict
        return None

    def _keep_in_place(self, use: Operand, sets: Sequence[AliasSet]) -> None:
        merged = sets[0]
        for other in sets[1:]:
            if len(other.members) > len(merged.members):
                merged, other = other, merged
            for value in other.members:
                self._sets[value] = merged
            merged.members += other.members
            merged.reads |= other.reads
            merged.cover |= other.cover
            merged.writes |= other.writes
            merged.is_read |= other.is_read
            merged.write = merged.write or other.write
            merged.race = merged.race or other.race
            merged.read_only = merged.read_only or other.read_only
        if self._facts.access(use).writes:
            merged.writes |= 1 << self._windows.write_number[use]
            merged.write = use
            merged.race = merged.race or self._rules.race(use)
