"""A diff line by line, in the names of the new side, so that only real changes differ."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.diff.changes import Changes
from mlir_lens.pipeline.diff.matching import Program
from mlir_lens.pipeline.diff.sequences import common_subsequence, longest_increasing
from mlir_lens.pipeline.renaming import names_of, rows_of, with_names
from mlir_lens.syntax.tokens import names_on
from mlir_lens.text.buffer import line_length

_LONGEST_INLINED = 200


class Line(NamedTuple):
    """`row` is in the old chunk for a line that went, and else in the new one. `text` has no line end."""

    sign: Literal[" ", "-", "+"]
    row: int
    text: str


class _Side:
    def __init__(self, program: Program) -> None:
        self.lines = program.chunk.lines
        self.rows = {
            op: rows for op, rows in rows_of(program.chunk.statements) if op.name or op.parsed.problem
        }
        self.owners: dict[int, list[Operation]] = {}
        for op, rows in self.rows.items():
            checkpoint()
            for row in rows:
                self.owners.setdefault(row, []).append(op)

    def text(self, row: int) -> str:
        line = self.lines[row]
        return line[: line_length(line)].removeprefix("\ufeff")


def listing(changes: Changes) -> Iterator[Line]:
    """Every line of the new side, with the old side's lines where they differ."""
    old, new = _Side(changes.old), _Side(changes.new)
    shown = _shown(changes, old, new)
    renamer = _Renamer(changes)
    gone = {row: op for op in shown for row in old.rows.get(op, ())}
    come = {row for op in shown for row in new.rows.get(op, ())}
    anchors = [(-1, -1), *_anchors(changes, old, new, shown), (len(old.lines), len(new.lines))]
    for (old_start, new_start), (old_end, new_end) in pairwise(anchors):
        checkpoint()
        if new_start >= 0:
            yield Line(" ", new_start, new.text(new_start))
        removed = [
            Line("-", row, renamer.line(old.text(row), old.owners[row]))
            for row in range(old_start + 1, old_end)
            if row in gone
        ]
        rest = [
            Line("+" if row in come else " ", row, new.text(row)) for row in range(new_start + 1, new_end)
        ]
        yield from _merged(removed, rest) if removed else rest


def _shown(changes: Changes, old: _Side, new: _Side) -> set[Operation]:
    """The ops that differ, and those that moved with one or share a line with one."""
    pending = [*changes.added, *changes.removed, *changes.changed]
    pending += walk(op for op in changes.moved if op.parent not in changes.moved)
    shown: set[Operation] = set()
    seen_rows: set[tuple[_Side, int]] = set()
    while pending:
        op = pending.pop()
        if op not in shown:
            shown.add(op)
            pending += filter(None, [changes.partner(op)])
            for side, row in ((it, row) for it in (old, new) for row in it.rows.get(op, ())):
                if (side, row) not in seen_rows:
                    seen_rows.add((side, row))
                    pending += side.owners[row]
    return shown


def _anchors(changes: Changes, old: _Side, new: _Side, shown: set[Operation]) -> list[tuple[int, int]]:
    """Pairs of rows, in order, at which an unchanged op starts or ends."""
    pairs: dict[int, int] = {}
    for op, rows in new.rows.items():
        if op not in shown and (old_rows := old.rows.get(changes.partner(op) or op)):
            pairs[rows[0]], pairs[rows[-1]] = old_rows[0], old_rows[-1]
            if len(rows) == len(old_rows):
                pairs.update(zip(rows, old_rows, strict=True))
    by_old = {pairs[row]: row for row in sorted(pairs)}
    in_order = longest_increasing(sorted(by_old, key=by_old.__getitem__))
    return [(row, by_old[row]) for row in sorted(in_order)]


def _merged(removed: list[Line], rest: list[Line]) -> Iterator[Line]:
    """A changed op's lines that are the same on both sides, such as its closing brace, are not lit."""
    same = common_subsequence([it.text for it in removed], [it.sign == "+" and it.text for it in rest])
    for (a, b), (a_end, b_end) in pairwise([(-1, -1), *same, (len(removed), len(rest))]):
        if b >= 0:
            yield rest[b]._replace(sign=" ")
        between = rest[b + 1 : b_end]
        first = next((n for n, line in enumerate(between) if line.sign == "+"), 0)
        yield from (*between[:first], *removed[a + 1 : a_end], *between[first:])


class _Renamer:
    """What the new side lacks keeps its name, after `old_` where the new side has that name too."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._names: dict[Operation, dict[str, str]] = {}
        self._old_aliases = changes.old.chunk.reader.terms.aliases
        self._new_aliases = changes.new.chunk.reader.terms.aliases
        self._alias_named = {text: name for name, text in self._new_aliases.items()}
        self._taken = {
            value.name.partition("#")[0] for op in changes.new.ops for value in (*op.results, *op.arguments)
        }

    def line(self, text: str, ops: list[Operation]) -> str:
        names = {}
        for name, _ in names_on([text], 0):
            found = (self._names_in(op)[name] for op in ops if name in self._names_in(op))
            names[name] = self._alias(name) if name in self._old_aliases else next(found, name)
        return with_names(text, names)

    def _names_in(self, op: Operation) -> dict[str, str]:
        """A function has a line for each of its blocks, so this is kept."""
        if op not in self._names:
            names = names_of(op, self._value)
            targets = filter(None, map(op.block.region.block_named, op.parsed.successors))
            for block in (*targets, *(block for region in op.regions for block in region.blocks)):
                if block.label:
                    label = (other := self._changes.partner(block)) and other.label
                    names[block.label.name] = label.name if label else f"^old_{block.label.name[1:]}"
            self._names[op] = names
        return self._names[op]

    def _value(self, value: Value) -> str:
        if (other := self._changes.counterpart(value)) and other.name:
            return other.name
        return f"%old_{value.name[1:]}" if value.name.partition("#")[0] in self._taken else value.name

    def _alias(self, name: str) -> str:
        text = self._old_aliases[name]
        if text in self._alias_named:
            return self._alias_named[text]
        if len(text) <= _LONGEST_INLINED and text.isprintable() and not text.startswith("loc"):
            return text
        return f"{name[0]}old_{name[1:]}" if name in self._new_aliases else name
