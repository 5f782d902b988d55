"""Aliases of types and attributes. MLIR wants each defined before its use, except in an op's location."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from mlir_lens.analysis.verify.faults import Fault, Mention, Note, locate
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.shapes import Shape
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import op_at
from mlir_lens.syntax.lexical import SUFFIX, ReadError, code_of, pattern, skip_brackets
from mlir_lens.syntax.marks import LONG_LINE
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.positions import Position

_ALIAS_IN_LOCATION = pattern(r"#[A-Za-z_][\w$]*+(?![.<-])")
_LOCATION_ALIAS = pattern(rf"loc\((#{SUFFIX})\)")
_TERM_HEAD = pattern(r"[#!](\w++)[\w$.]*+<")
_MOST_CANDIDATES = 500


class Aliases:
    """The aliases of one chunk, as of now."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._terms = chunk.reader.terms
        self._statements = [op for op in chunk.statements if not op.name and op.shape.alias]
        self._first = {op.shape.alias.name: op for op in reversed(self._statements) if op.shape.alias}
        # An alias whose own line cannot be read is reported there, and not at each use.
        self._reported = {
            chunk.lines[op.offset][op.column : op.column + 200].partition("=")[0].strip()
            for op in chunk.statements
            if not op.name and op.shape.problem
        }

    def definition_faults(self, op: Operation) -> Iterator[Fault]:
        assert op.shape.alias
        name = op.shape.alias.name
        if (first := self._first[name]) is not op:
            notes = [Note(Mention(first, name), "first defined here")]
            yield Fault(op, "redefined-alias", f"{name} is already defined", Mention(op, name), notes)
            return
        uses, problem = _read_definition(op.shape, self._terms)
        unusable = [used for used in uses if used not in self._first or not is_before(self._first[used], op)]
        for used in unusable:
            if self._leads_to(used, name):
                through = "" if used == name else f", through {used}"
                message = f"{name} is defined in terms of itself{through}"
                yield Fault(op, "cyclic-alias", message, Mention(op, used))
            else:
                yield from self.use_faults(used, op, op)
        if problem and not unusable and not uses_broken_alias(uses, self._terms):
            yield Fault(op, "syntax", problem, Mention(op, name))

    def use_faults(self, name: str, user: Operation | Block, statement: Operation | None) -> Iterator[Fault]:
        """The definition has to precede the top-level `statement`, if there is one."""
        definition = self._first.get(name)
        if name in self._reported or (definition and (not statement or is_before(definition, statement))):
            return
        if self._is_in_unknown_term(Mention(user, name)):
            return
        self._reported.add(name)
        op = user if isinstance(user, Operation) else user.region.op
        if definition:
            notes = [Note(Mention(definition, name), "defined here")]
            yield Fault(
                op, "undefined-alias", f"{name} is used before it is defined", Mention(user, name), notes
            )
        else:
            hint = did_you_mean(nearest(name, self._first) if len(self._first) < _MOST_CANDIDATES else None)
            yield Fault(op, "undefined-alias", f"the alias {name} is not defined{hint}", Mention(user, name))

    def location_faults(self, unit: Operation, names: frozenset[str]) -> Iterator[Fault]:
        """`names` are the unit's `location_aliases`."""
        chunk = self._chunk
        missing = {*names - self._first.keys() - self._reported}
        for number, line in enumerate(_lines_of(chunk, unit) if missing else (), unit.line):
            for found in _LOCATION_ALIAS.finditer(code_of(line)):
                if found[1] in missing:
                    op = op_at(chunk, Position(number, found.start()))
                    yield from self.use_faults(found[1], op, None) if op.shape.understood else ()

    def _is_in_unknown_term(self, mention: Mention) -> bool:
        """In `!dialect.name<…>`, what looks like an alias is for the dialect to interpret."""
        chunk, (line, column) = self._chunk, locate(mention).start
        row = line - chunk.first_line
        for head in _TERM_HEAD.finditer(chunk.lines[row], max(column - LONG_LINE, 0), column):
            if not chunk.catalog.knows_dialect(head[1]):
                with suppress(ReadError):
                    if skip_brackets(chunk.lines, row, head.end() - 1, len(chunk.lines)) > (row, column):
                        return True
        return False

    def _leads_to(self, start: str, goal: str) -> bool:
        pending, seen = [start], set()
        while pending:
            name = pending.pop()
            if name == goal:
                return True
            if name not in seen and name in self._first:
                seen.add(name)
                pending += _read_definition(self._first[name].shape, self._terms)[0]
        return False


def uses_broken_alias(names: Iterable[str], terms: Terms) -> bool:
    """If so, the types that were read with them say nothing."""
    return any(terms.alias(name) is None for name in names)


def location_aliases(chunk: Chunk, unit: Operation) -> frozenset[str]:
    return frozenset(
        name for line in _lines_of(chunk, unit) if "loc(#" in line for name in _LOCATION_ALIAS.findall(line)
    )


def _lines_of(chunk: Chunk, op: Operation) -> list[str]:
    row = chunk.reader.row_of(op)
    return chunk.lines[row : row + op.height + 1]


def _read_definition(shape: Shape, terms: Terms) -> tuple[list[str], str | None]:
    """The aliases in an alias's text, and what is wrong with that text."""
    assert shape.alias
    if _read_definition in shape.derived:
        return shape.derived[_read_definition]  # type: ignore[no-any-return]
    name, text = shape.alias
    problem = None
    # Locations come by the thousand, and their bodies are not read anyway.
    if is_location := text.startswith("loc("):
        uses = _ALIAS_IN_LOCATION.findall(code_of(text))
    else:
        terms.used = set()
        try:
            terms.type(text) if name[0] == "!" else terms.attribute(text)
        except ReadError as error:
            problem = error.message
        uses = sorted(terms.used)
    if is_location or not uses:
        shape.derived[_read_definition] = uses, problem
    return uses, problem
