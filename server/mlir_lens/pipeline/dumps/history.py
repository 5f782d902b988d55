"""The IR at any moment of a run, put together from dumps of the module and of single functions."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.ir.definitions import Catalog
from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.dumps.reading import MODULE, Dump, Scope
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.lexical import ALIAS_HEAD, symbol_name
from mlir_lens.syntax.tokens import names_on


class DumpRow(NamedTuple):
    """A row of a dump. Dumps are numbered in the order of the log, so a number is also a moment."""

    dump: int
    row: int


class Piece(NamedTuple):
    """The rows `first:end` of a dump, moved right by `shift` columns."""

    dump: int
    first: int
    end: int
    shift: int = 0


Snapshot = tuple[Piece, ...]


class _Extent(NamedTuple):
    first: int
    end: int
    column: int


def place_of(snapshot: Snapshot, row: int) -> DumpRow:
    for dump, first, end, _ in snapshot:
        if row < end - first:
            return DumpRow(dump, first + row)
        row -= end - first
    raise IndexError(row)


def row_of(snapshot: Snapshot, place: DumpRow) -> int | None:
    row = 0
    for dump, first, end, _ in snapshot:
        if dump == place.dump and first <= place.row < end:
            return row + place.row - first
        row += end - first
    return None


class History:
    """A scope of `None` is the whole program."""

    def __init__(self, dumps: Sequence[Dump], catalog: Catalog) -> None:
        self.dumps = dumps
        self._catalog = catalog
        self.top = next((it.scope for it in reversed(dumps) if it.scope.op_name == MODULE), None)
        self.scopes = [None if it.header.symbol or it.scope == self.top else it.scope for it in dumps]
        self._moments: dict[Scope | None, list[int]] = {}
        for moment, scope in enumerate(self.scopes):
            self._moments.setdefault(scope, []).append(moment)
        self._containers = [it for it in self._moments if it is None or not _is_function(it.op_name)]
        self._by_symbol = {scope.symbol: scope for scope in self._moments if scope}
        self._extents: dict[int, dict[Scope, _Extent]] = {}
        self._alias_rows: dict[int, dict[str, int]] = {}

    def lines(self, snapshot: Snapshot) -> list[str]:
        lines: list[str] = []
        for dump, first, end, shift in snapshot:
            own = self.dumps[dump].lines[first:end]
            lines += [" " * shift + line.removeprefix(" " * -shift) for line in own] if shift else own
        return lines

    def place_at(self, path: Path | None, line: int) -> DumpRow | None:
        """For a line of the log, or of one file of a tree."""
        for number, dump in reversed([*enumerate(self.dumps)]):
            if dump.line < line and (dump.path is None or (path and dump.path.resolve() == path.resolve())):
                return DumpRow(number, line - dump.line - 1)
        return None

    def as_dumped(self, dump: int) -> Snapshot:
        return (Piece(dump, 0, len(self.dumps[dump].lines)),)

    def latest(self, scope: Scope | None, moment: int) -> int:
        """The last dump of just this scope up to `moment`, or -1."""
        moments = self._moments.get(scope, [])
        index = bisect_right(moments, moment)
        return moments[index - 1] if index else -1

    def source_of(self, scope: Scope | None, moment: int) -> int:
        """The last dump up to `moment` that shows the scope, alone or inside another, or -1."""
        own = self.latest(scope, moment)
        outer = sorted((self.latest(it, moment) for it in self._containers), reverse=True) if scope else []
        return next((dump for dump in outer if dump > own and scope in self.extents(dump)), own)

    def snapshot(self, scope: Scope | None, moment: int) -> Snapshot | None:
        source = self.source_of(scope, moment)
        if source < 0:
            return None
        if scope is None or self.scopes[source] == scope:
            return (*self._updated(source, self._whole(source), moment, since=source),)
        extent, until = self.extents(source)[scope], source if _is_function(scope.op_name) else moment
        return *self._aliases_for(source, extent), *self._updated(
            source, extent, until, source, -extent.column
        )

    def module_before(self, moment: int) -> Snapshot | None:
        """For a module's first dump: that dump, with each function as its own last dump had it."""
        earlier = [(it, dump) for it in self._moments if (dump := self.latest(it, moment - 1)) >= 0]
        if not earlier:
            return None
        *pieces, last = self._updated(moment, self._whole(moment), moment - 1, since=-1)
        gone = [
            self.as_dumped(dump)[0]._replace(shift=2)
            for it, dump in earlier
            if it not in self.extents(moment)
        ]
        lines = self.dumps[moment].lines
        closing = next((row for row in range(last.first, last.end) if lines[row][0] == "}"), last.end)
        return *pieces, last._replace(end=closing), *gone, last._replace(first=closing)

    def with_symbols_used(self, scope: Scope, snapshot: Snapshot, moment: int) -> Snapshot:
        """A function's costs depend on its callees and globals, which its own dump lacks."""
        if (whole := self.latest(None, moment)) >= 0:
            # This also learns the module's symbols.
            self.extents(whole)
        pieces, seen, pending = dict.fromkeys(snapshot), {scope.symbol}, [snapshot]
        while pending:
            lines = self.lines(pending.pop())
            names = (it for row, line in enumerate(lines) if "@" in line for it, _ in names_on(lines, row))
            for symbol in (symbol_name(name) for name in names if name[0] == "@"):
                used = None if symbol in seen else self._by_symbol.get(symbol)
                seen.add(symbol)
                if used and (found := self.snapshot(used, moment)):
                    pieces |= dict.fromkeys(found)
                    pending.append(found)
        return (*pieces,)

    def extents(self, dump: int) -> dict[Scope, _Extent]:
        """The symbols inside a dump, in text order. No function's body is read for this."""
        if dump not in self._extents:
            found: dict[Scope, _Extent] = {}
            chunk = Chunk([*self.dumps[dump].lines], 0, self._catalog)
            pending = [op for outer in chunk.statements for op in _members(outer)][::-1]
            while pending:
                op = pending.pop()
                if op.symbol is not None or op.name == MODULE:
                    line = op.line
                    found.setdefault(
                        Scope(op.name, op.symbol), _Extent(line, line + op.height + 1, op.column)
                    )
                    pending += _members(op)[::-1]
            self._extents[dump] = found
            self._by_symbol |= {scope.symbol: scope for scope in found}
        return self._extents[dump]

    def _whole(self, dump: int) -> _Extent:
        return _Extent(0, len(self.dumps[dump].lines), 0)

    def _aliases_for(self, dump: int, extent: _Extent) -> list[Piece]:
        """The definitions that these rows need. Those of locations bear on nothing."""
        lines = self.dumps[dump].lines
        if dump not in self._alias_rows:
            heads = ((ALIAS_HEAD.match(line), row) for row, line in enumerate(lines) if line[:4] != "#loc")
            self._alias_rows[dump] = {head[1]: row for head, row in heads if head}
        defined, pending = self._alias_rows[dump], [*range(extent.first, extent.end)]
        needed: set[int] = set()
        while pending and defined:
            row = pending.pop()
            names = names_on(lines, row) if "#" in lines[row] or "!" in lines[row] else ()
            further = {defined[name] for name, _ in names if name in defined} - needed
            needed |= further
            pending += further
        return [Piece(dump, row, row + 1) for row in sorted(needed)]

    def _updated(
        self, dump: int, extent: _Extent, moment: int, since: int, shift: int = 0
    ) -> Iterator[Piece]:
        """The rows of `extent`, with each symbol in it that was dumped after `since` as it was then."""
        row, scope = extent.first, self.scopes[dump]
        is_container = scope is None or not _is_function(scope.op_name)
        for inner, (first, end, column) in (
            self.extents(dump).items() if is_container and since < moment else ()
        ):
            if first >= row and first > extent.first and end <= extent.end:
                newer = self.latest(inner, moment)
                if newer > since:
                    yield Piece(dump, row, first, shift)
                    yield from self._updated(newer, self._whole(newer), moment, newer, shift + column)
                    row = end
        yield Piece(dump, row, extent.end, shift)


def _members(op: Operation) -> list[Operation]:
    return op.children if op.name and op.is_read and not _is_function(op.name) else []


def _is_function(op_name: str) -> bool:
    """Passes are not nested below one, in any dialect."""
    return op_name.endswith("func")
