"""Aliases of types and attributes. MLIR wants each defined before its use, except in an op's location."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from mlir_lens.analysis.verify.faults import Fault, Mention, Note, locate
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Block, Operation, Region
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_function, per_region
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import op_at
from mlir_lens.syntax.lexical import SUFFIX, ReadError, code_of, pattern, skip_brackets
from mlir_lens.syntax.terms import Terms
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.positions import Position

_ALIAS_IN_LOCATION = pattern(r"#[A-Za-z_][\w$]*+(?![.<-])")
_LOCATION_ALIAS = pattern(rf"loc\((#{SUFFIX})\)")
_TERM_HEAD = pattern(r"[#!](\w++)[\w$.]*+<")
_MOST_CANDIDATES = 500


@per_region
def _first_definitions(top: Region) -> dict[str, Operation]:
    return {op.parsed.alias.name: op for op in reversed(top.blocks[0].ops) if not op.name and op.parsed.alias}


def top_level_statement(op: Operation) -> Operation:
    while not (parent := op.block.region.op).is_root:
        op = parent
    return op


def are_defined_before(names: Iterable[str], op: Operation) -> bool:
    top = top_level_statement(op)
    first = _first_definitions(top.block.region)
    return all(name in first and is_before(first[name], top) for name in names)


@per_region
def checked_definitions(top: Region) -> tuple[list[Fault], frozenset[str]]:
    """The faults of the aliases' own lines, and the names that have been reported with them."""
    chunk = chunk_of(top.op)
    # An alias whose own line cannot be read is reported there, and not at each use.
    unreadable = {
        chunk.lines[op.offset][op.column : op.column + 200].partition("=")[0].strip()
        for op in chunk.statements
        if not op.name and op.parsed.problem
    }
    aliases = Aliases(chunk, unreadable)
    definitions = (op for op in chunk.statements if not op.name and op.parsed.alias)
    return [fault for op in definitions for fault in aliases.definition_faults(op)], frozenset(
        aliases.reported
    )


class Aliases:
    """Reports each alias of a chunk at most once."""

    def __init__(self, chunk: Chunk, reported: Iterable[str]) -> None:
        self.reported = set(reported)
        self._chunk = chunk
        self._terms = chunk.reader.terms
        self._first = _first_definitions(chunk.root.regions[0])

    def definition_faults(self, op: Operation) -> Iterator[Fault]:
        assert op.parsed.alias
        name = op.parsed.alias.name
        if (first := self._first[name]) is not op:
            notes = [Note(Mention(first, name), "first defined here")]
            yield Fault(op, "redefined-alias", f"{name} is already defined", Mention(op, name), notes)
            return
        uses, problem = _read_definition(op.parsed, self._terms)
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
        if name in self.reported or (definition and (not statement or is_before(definition, statement))):
            return
        if self._is_in_unknown_term(Mention(user, name)):
            return
        self.reported.add(name)
        op = user if isinstance(user, Operation) else user.region.op
        if definition:
            notes = [Note(Mention(definition, name), "defined here")]
            yield Fault(
                op, "undefined-alias", f"{name} is used before it is defined", Mention(user, name), notes
            )
        else:
            hint = did_you_mean(nearest(name, self._first) if len(self._first) < _MOST_CANDIDATES else None)
            yield Fault(op, "undefined-alias", f"the alias {name} is not defined{hint}", Mention(user, name))

    def location_faults(self, unit: Operation) -> Iterator[Fault]:
        """No op keeps its location, so these are found in the text."""
        chunk = self._chunk
        missing = {name for name in _location_aliases(unit) if name not in self._first} - self.reported
        for number, line in enumerate(_lines_of(chunk, unit) if missing else (), unit.line):
            for found in _LOCATION_ALIAS.finditer(code_of(line)):
                if found[1] in missing:
                    op = op_at(chunk, Position(number, found.start()))
                    yield from self.use_faults(found[1], op, None) if op.parsed.understood else ()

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
                pending += _read_definition(self._first[name].parsed, self._terms)[0]
        return False


def uses_broken_alias(names: Iterable[str], terms: Terms) -> bool:
    """If so, the types that were read with them say nothing."""
    return any(terms.alias(name) is None for name in names)


@per_function
def _location_aliases(unit: Operation) -> frozenset[str]:
    lines = [line for line in _lines_of(chunk_of(unit), unit) if "loc(#" in line]
    return frozenset(name for line in lines for name in _LOCATION_ALIAS.findall(line))


def _lines_of(chunk: Chunk, op: Operation) -> list[str]:
    row = chunk.reader.row_of(op)
    return chunk.lines[row : row + op.height + 1]


def _read_definition(parsed: Parsed, terms: Terms) -> tuple[list[str], str | None]:
    """The aliases in an alias's text, and what is wrong with that text."""
    assert parsed.alias
    name, text = parsed.alias
    problem = None
    # Locations come by the thousand, and their bodies are not read anyway.
    if text.startswith("loc("):
        uses = _ALIAS_IN_LOCATION.findall(code_of(text))
    else:
        terms.used = set()
        try:
            terms.type(text) if name[0] == "!" else terms.attribute(text)
        except ReadError as error:
            problem = error.message
        uses = sorted(terms.used)
    return uses, problem
