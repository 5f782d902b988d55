"""All that is remembered about one tree, and which of it a change to the tree drops.

An op *changes* when it is added, removed or relinked, when an op around it is replaced, or when an op within
it changes. A function or a module does not change with its body, which tells nothing of its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from mlir_lens.ir.dependencies import Reader, Table, context, drop
from mlir_lens.ir.nodes import Block, Operation, Region, Value, walk
from mlir_lens.ir.scopes import Relinked, base_name, outermost_scope
from mlir_lens.pausing import checkpoint

_MOST_FOLLOWED = 2000

_Item = TypeVar("_Item")
_Table = TypeVar("_Table", bound=Table[Any, Any])
_Dict = TypeVar("_Dict", bound=dict[Any, Any])


class TreeRoot(Operation):
    __slots__ = ("store",)
    store: Store


def root_of(op: Operation) -> TreeRoot:
    while not op.is_root:
        op = op.block.region.op
    assert isinstance(op, TreeRoot)
    return op


def program_order(op: Operation) -> list[Any]:
    """Sorts ops as a walk meets them."""
    path: list[Any] = []
    while not op.is_root:
        region = op.block.region
        path += (op.order, region.index)
        op = region.op
    return path[::-1]


class Survey(Table[Operation, Sequence[_Item]]):
    """What `ask` says of each op of a function. Only the ops of which it says anything are keys."""

    __slots__ = ("_ask", "_gathered", "_ops", "_stale")

    def __init__(self, ops: dict[Operation, None], ask: Callable[[Operation], Sequence[_Item]]) -> None:
        super().__init__()
        self._ops = ops
        self._ask = ask
        self._stale = ops.copy()
        self._gathered: list[_Item] | None = None

    def forget(self, op: Operation) -> Iterable[Reader]:
        if op in self._ops:
            self._stale[op] = None
        else:
            self._stale.pop(op, None)
        self.pop(op, None)
        self._gathered = None
        return self.readers.pop(None, ())

    def gathered(self) -> list[_Item]:
        """A job that is cancelled leaves its part of the work done, and two jobs share it."""
        self.note_read(None)
        if self._gathered is None:
            stale, ask, outer = self._stale, self._ask, context.reader
            try:
                for op in [*stale]:
                    if op in stale:
                        context.reader = self, op
                        if found := ask(op):
                            self[op] = found
                        stale.pop(op, None)
                        checkpoint()
            finally:
                context.reader = outer
            # A dictionary stays as slow to go through as it was at its largest.
            self._stale = stale.copy()
            self._gathered = [item for op in sorted(self, key=program_order) for item in self[op]]
        return self._gathered


class _Surveyed:
    """The ops of one function, and the surveys of them."""

    __slots__ = ("ops", "surveys")

    def __init__(self, function: Operation) -> None:
        self.ops = dict.fromkeys([function] if function.has("SymbolTable") else function.walk())
        self.surveys: dict[Hashable, Survey[Any]] = {}


class _Ops(Table[Operation, None]):
    """Its readers rest on single ops. To forget an op here is to take it as changed."""

    __slots__ = ("_store",)

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    def forget(self, op: Operation) -> Iterable[Reader]:
        return self._store.readers_of_changed(op)


class Store:
    def __init__(self) -> None:
        self.results: Table[Hashable, Any] = Table()
        # These three hold only readers: of an op, of all within an op, and of a name in a scope.
        self.ops = _Ops(self)
        self.contents: Table[Operation, None] = Table()
        self.names: Table[tuple[Region, str], None] = Table()
        # What lasts as long as the tree, and keeps its own tables here.
        self.lasting: dict[Hashable, Any] = {}
        # What no rewrite can change. An edit to the text empties it.
        self.by_text: dict[Hashable, Any] = {}
        self.followers: list[Callable[[Relinked], Iterable[Reader]]] = []
        self._by_part: list[Table[Any, Any]] = []
        self._by_use: list[Table[Value, Any]] = []
        self._by_revision: list[dict[Any, Any]] = []
        self._surveyed: dict[Operation, _Surveyed] = {}
        self._changed: set[Operation] = set()
        self._holders: dict[Operation, list[_Surveyed]] = {}

    def until_op_changes(self, table: _Table) -> _Table:
        """For a table whose keys are ops, their operands, or the values that they define."""
        self._by_part.append(table)
        return table

    def until_uses_change(self, table: _Table) -> _Table:
        """For a table of values. Each goes when an op that defines or uses it changes."""
        self._by_use.append(table)
        return table

    def until_any_change(self, table: _Dict) -> _Dict:
        self._by_revision.append(table)
        return table

    def survey(
        self, function: Operation, key: Hashable, ask: Callable[[Operation], Sequence[_Item]]
    ) -> Survey[_Item]:
        surveyed = self._surveyed.get(function) or self._surveyed.setdefault(function, _Surveyed(function))
        if key not in surveyed.surveys:
            surveyed.surveys[key] = Survey(surveyed.ops, ask)
        return surveyed.surveys[key]

    def apply(self, changes: Iterable[tuple[Block, Relinked]]) -> None:
        """Some ops of each block were replaced. This may pause, as a job changes only a tree of its own."""
        for table in self._by_revision:
            table.clear()
        self.drop([reader for change in changes for reader in self._stale_after(*change)], may_pause=True)

    def _stale_after(self, block: Block, links: Relinked) -> list[Reader]:
        stale = [reader for follow in self.followers for reader in follow(links)]
        if len(links.removed) + len(links.added) > _MOST_FOLLOWED:
            stale += self._end_surveys(block.region.op)
        stale += self._follow_members(links)
        regions = [block.region, *(region for op in links.added if op.is_read for region in op.regions)]
        stale += [(kept, key) for region in regions if (kept := region.remembered) for key in kept]
        stale += [(self.ops, op) for op in self._near(block, links)]
        stale += self._readers_around(block.region.op)
        for value in links.values:
            checkpoint()
            stale += [
                (table, value) for table in (self._by_use if value.uses else self._by_use + self._by_part)
            ]
            stale += self._surveys_of(value.op)
        for value in _defined_by(links.removed + links.added) if self.names.readers else ():
            stale.append((self.names, (outermost_scope(value.block.region), base_name(value.name))))
        return stale

    def drop(self, results: Iterable[Reader], may_pause: bool = False) -> None:
        drop(results, may_pause)
        self._changed.clear()
        self._holders.clear()

    def _end_surveys(self, op: Operation) -> Iterator[Reader]:
        """Beginning again is quicker than following a large change."""
        for outer in (op, *op.ancestors()):
            if surveyed := self._surveyed.pop(outer, None):
                yield from ((survey, outer) for survey in surveyed.surveys.values())

    def _follow_members(self, links: Relinked) -> Iterator[Reader]:
        added = set(links.added)
        for op in links.removed:
            if op not in added:
                for surveyed in self._holding(op):
                    surveyed.ops.pop(op, None)
                    yield from ((survey, op) for survey in surveyed.surveys.values())
        for op in links.removed:
            if op not in added:
                self._surveyed.pop(op, None)
        self._holders.clear()
        for op in self._with_kept_regions(links.added):
            for surveyed in self._holding(op):
                surveyed.ops[op] = None

    @staticmethod
    def _with_kept_regions(added: list[Operation]) -> Iterator[Operation]:
        known = set(added)
        outermost = [op for op in added if op.block.region.op not in known]
        yield from (op for op in added if not op.is_read)
        yield from walk(outermost, read_only=True)

    def _near(self, block: Block, links: Relinked) -> Iterator[Operation]:
        """The ops that the change itself changes. Those around them follow."""
        yield from links.removed
        yield from links.rebound
        yield from self._with_kept_regions(links.added)
        for op in links.added:
            checkpoint()
            # The op may have moved, and its users have kept their links.
            yield from (use.op for result in op.results for use in result.uses)
            if op.block is block and (before := op.previous) and before.is_read and before.has("Terminator"):
                yield before
        for last in block.ops[-1:]:
            if any(op.block is block and op.order > last.order for op in links.removed):
                yield last

    def readers_of_changed(self, op: Operation) -> list[Reader]:
        if op in self._changed:
            return []
        self._changed.add(op)
        stale = [*self.ops.readers.pop(op, ()), (self.contents, op), *self._surveys_of(op)]
        if op.is_read:
            defined = [*op.results, *op.arguments]
            parts = [op, *op.operands, *defined]
            stale += [(table, part) for table in self._by_part for part in parts if part in table]
            values = [*defined, *(use.value for use in op.operands)]
            stale += [(table, value) for table in self._by_use for value in values if value in table]
            # Whether a terminator is right depends on the op whose region it ends.
            ends = (block.ops[-1] for region in op.regions for block in region.blocks if block.ops)
            stale += [(self.ops, end) for end in ends if end.is_read and end.has("Terminator")]
        return stale + self._readers_around(op.block.region.op) if not op.is_root else stale

    def _readers_around(self, parent: Operation) -> list[Reader]:
        """Something within `parent` changed."""
        stale: list[Reader] = []
        while _stands_alone(parent):
            stale += [(self.contents, parent), *self._surveys_of(parent)]
            if parent.is_root:
                return stale
            parent = parent.block.region.op
        return [*stale, (self.ops, parent)]

    def _surveys_of(self, op: Operation) -> list[Reader]:
        return [(survey, op) for surveyed in self._holding(op) for survey in surveyed.surveys.values()]

    def _holding(self, op: Operation) -> list[_Surveyed]:
        """The functions that are surveyed and have the op in them. There is hardly ever more than one."""
        own = self._surveyed.get(op)
        if op.is_root:
            return [own] if own else []
        parent = op.block.region.op
        if parent not in self._holders:
            around = self._holding(parent)
            is_module = parent.has("SymbolTable")
            self._holders[parent] = [
                it for it in around if not is_module or it is not self._surveyed.get(parent)
            ]
        return [*self._holders[parent], own] if own else self._holders[parent]


def _stands_alone(op: Operation) -> bool:
    """Whether no fact about the op depends on its body, as for a plain function."""
    return op.has("IsolatedFromAbove") and not op.results and all(len(it.blocks) == 1 for it in op.regions)


def _defined_by(ops: Iterable[Operation]) -> Iterator[Value]:
    return (value for op in ops if op.is_read for value in (*op.results, *op.arguments))
