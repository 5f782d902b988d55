"""Linking uses to definitions, and keeping the links right as statements come and go.

A name means its first definition in the innermost region that has one. That does not depend on the
order in which statements were added, so an edited tree links like a fresh one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Operand, Operation, Region, Value


def base_name(name: str) -> str:
    """`%x` for `%x#1`."""
    return name.partition("#")[0]


def visible_regions(region: Region) -> Iterator[Region]:
    """The regions whose names can be used in `region`, innermost first."""
    while True:
        yield region
        if region.op.is_root or region.op.has("IsolatedFromAbove"):
            return
        region = region.op.block.region


def outermost_scope(region: Region) -> Region:
    while "IsolatedFromAbove" not in region.op.parsed.traits:
        region = region.op.block.region
    return region


def lookup(region: Region, name: str) -> Value | None:
    base, _, member = name.partition("#")
    first = next((scope.names[base] for scope in visible_regions(region) if base in scope.names), None)
    if first is None or not member.strip("0"):
        return first
    if not isinstance(first.owner, Operation) or len(member) > 9:
        return None
    wanted = f"{base}#{int(member)}"
    return next((value for value in first.owner.results[first.index :] if value.name == wanted), None)


def _place(value: Value) -> tuple[int, int, int]:
    owner = value.owner
    mark = owner if isinstance(owner, Operation) else owner.label
    return (mark.offset, mark.column, value.index) if mark else (-1, 0, value.index)


def _declared_type_is_missing(value: Value) -> bool:
    owner = value.owner
    if isinstance(owner, Operation):
        return owner.parsed.result_types[value.index] is None
    if owner.label and owner.label.parsed.region_arguments[0]:
        named = owner.label.parsed.region_arguments[0]
    else:
        named = owner.region.op.parsed.region_arguments[owner.region.index]
    return value.index < len(named) and named[value.index].type is None


def _group_of(first: Value) -> Sequence[Value]:
    return first.owner.results if isinstance(first.owner, Operation) else [first]


class Relinked(NamedTuple):
    """What an edit did to the links. `removed` and `added` include nested ops."""

    removed: list[Operation]
    added: list[Operation]
    # Surviving ops with an operand that now names another value, or has another type.
    rebound: set[Operation]
    # Values that gained or lost a use, are gone, or now share their name with another.
    values: set[Value]


def _statements(ops: Iterable[Operation], skipped: Collection[Region]) -> list[Operation]:
    found = list(ops)
    for op in found:
        if op.is_read:
            found += [inner for r in op.regions if r not in skipped for b in r.blocks for inner in b.ops]
    return found


class Scopes:
    """The links of one chunk."""

    def __init__(self) -> None:
        self._undefined: defaultdict[str, set[Operand]] = defaultdict(set)
        self._redefinitions: dict[Region, list[Value]] = {}
        self._untyped: list[Value] = []

    @property
    def has_undefined(self) -> bool:
        return bool(self._undefined)

    def link(self, op: Operation) -> None:
        """Link a root, or a function that has just been read."""
        self._link_ops([op], [], ())
        self._adopt_types(())

    def replace(
        self,
        region: Region,
        old: Sequence[Operation],
        new: Sequence[Operation],
        kept: dict[Region, Sequence[Value]],
    ) -> Relinked:
        """Relink after `new` took the place of `old`.

        `kept` has the regions that moved from an old op to a new one, with their old entry arguments.
        """
        change = Relinked(_statements(old, kept), _statements(new, kept), set(), set())
        for op in change.removed:
            for use in op.operands:
                self._detach(use)
            for inner in op.regions if op.is_read else ():
                if inner not in kept:
                    self._redefinitions.pop(inner, None)
        gone = [(region, value) for op in old for value in op.results]
        gone += [(inner, value) for inner, arguments in kept.items() for value in arguments]
        came = [(region, value) for op in new for value in op.results]
        came += [(inner, value) for inner in kept for value in inner.arguments]
        doubtful = self._redefine(gone, came, change.values)
        self._link_ops(new, [scope.names for scope in visible_regions(region)], kept)
        change.values.update(value for _, value in gone)
        for use in doubtful:
            before, after = use.value, lookup(use.op.block.region, use.name)
            if after is not before:
                self._detach(use)
                self._attach(use)
                change.rebound.add(use.op)
                change.values.update(filter(None, (before, after)))
        change.values.update(
            use.value for op in change.removed + change.added for use in op.operands if use.value
        )
        for value in self._adopt_types(change.values):
            change.rebound.update(use.op for use in value.uses)
            change.rebound.add(value.op)
        return change

    def _redefine(
        self, gone: list[tuple[Region, Value]], came: list[tuple[Region, Value]], hidden_values: set[Value]
    ) -> set[Operand]:
        """Swap definitions, and return the uses that may now mean something else."""
        doubtful = {use for _, value in gone for use in value.uses}
        for scope, value in gone:
            # `%x#1` means nothing while a single `%x` hides the group.
            doubtful.update(self._undefined.get(base_name(value.name), ()))
            self._undefine(scope, value)
        for scope, value in came:
            name = base_name(value.name)
            doubtful.update(self._undefined.get(name, ()))
            if hidden := lookup(scope, name):
                hidden_values.add(hidden)
                doubtful.update(use for member in _group_of(hidden) for use in member.uses)
        for scope, value in came:
            self._define(scope, value)
        return doubtful

    def _define(self, region: Region, value: Value) -> None:
        name = value.name
        if value.type is None:
            self._untyped.append(value)
        if "#" in name:
            name, _, member = name.partition("#")
            if member != "0":
                return
        first = region.names.setdefault(name, value) if name else value
        if first is not value:
            if _place(value) < _place(first):
                region.names[name], value = value, first
            self._redefinitions.setdefault(region, []).append(value)

    def _undefine(self, region: Region, value: Value) -> None:
        name = base_name(value.name)
        if region.names.get(name) is value:
            del region.names[name]
        for other in self._redefinitions.pop(region, []):
            if other is not value:
                self._define(region, other)

    def _link_region(self, region: Region, outer: list[dict[str, Value]]) -> None:
        define = self._define
        for block in region.blocks:
            for value in block.arguments:
                define(region, value)
            for op in block.ops:
                for value in op.results:
                    define(region, value)
        scopes = [region.names, *outer]
        for block in region.blocks:
            self._link_ops(block.ops, scopes, ())

    def _link_ops(
        self, ops: Iterable[Operation], scopes: list[dict[str, Value]], linked: Collection[Region]
    ) -> None:
        for op in ops:
            for use in op.operands:
                name = use.name
                for names in scopes:
                    if name in names:
                        use.value = value = names[name]
                        value.uses.append(use)
                        break
                else:
                    self._attach(use)
            if op.is_read:
                for region in op.regions:
                    if region not in linked:
                        self._link_region(region, [] if "IsolatedFromAbove" in op.parsed.traits else scopes)

    def _attach(self, use: Operand) -> None:
        use.value = lookup(use.op.block.region, use.name)
        if use.value:
            use.value.uses.append(use)
        else:
            self._undefined[base_name(use.name)].add(use)

    def _detach(self, use: Operand) -> None:
        if use.value:
            use.value.uses.remove(use)
            return
        name = base_name(use.name)
        self._undefined[name].discard(use)
        if not self._undefined[name]:
            del self._undefined[name]

    def _adopt_types(self, used: Iterable[Value]) -> list[Value]:
        """Give each value whose definition states no type that of its first use; return the changed."""
        candidates, self._untyped = [*self._untyped, *filter(_declared_type_is_missing, used)], []
        changed = []
        for value in candidates:
            typed = [use for use in value.uses if use.stated_type]
            first = min(typed, key=lambda use: (use.op.line, use.op.column, use.index), default=None)
            adopted = first.stated_type if first else None
            if adopted != value.type:
                value.type = adopted
                changed.append(value)
        return changed
