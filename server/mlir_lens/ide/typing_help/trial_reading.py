"""Asks an op's own syntax what may stand at a place, by reading the op with other text there."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.parsed import Parsed
from mlir_lens.syntax import layout
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.cursor import PartKind
from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.parser import OpParser, Use
from mlir_lens.syntax.statements import read_statement
from mlir_lens.text.positions import Span

_NO_VALUE, _NO_WORD = "%$cursor$", "_$cursor$"


class Wanted(NamedTuple):
    """What the syntax looks for at a place."""

    keywords: Sequence[str]
    value: bool
    attribute: bool


class _Listener(OpParser):
    """Notes what the syntax tries when it gets to `place`."""

    place: tuple[int, int]
    tried: dict[str, None]

    def _note(self, *texts: str) -> None:
        if (self.row, self.column) == self.place:
            self.tried |= dict.fromkeys(texts)

    def peek(self, literal: str) -> bool:
        self._note(literal)
        return super().peek(literal)

    def accept_keyword(self, *choices: str) -> str | None:
        self._note(*choices)
        return super().accept_keyword(*choices)

    def at_use(self) -> bool:
        self._note("%")
        return super().at_use()

    def use(self, kind: PartKind = "use") -> Use:
        self._note("%" if kind == "use" else "")
        return super().use(kind)

    def skip_attribute(self, typed: bool = True) -> None:
        self._note("#")
        if (self.row, self.column) == self.place:
            self.expected("an attribute")
        super().skip_attribute(typed)


def _read_with(op: Operation, span: Span, text: str) -> tuple[Parsed | None, _Listener]:
    """The op as parsed with `text` in place of `span`, and the parser that tried MLIR 22's syntax."""
    chunk = chunk_of(op)
    lines, row = chunk.reader.lines.copy(), span.start.line - chunk.first_line
    first = chunk.reader.row_of(op)
    lines[row] = lines[row][: span.start.column] + text + lines[row][span.end.column :]
    growth = len(text) - (span.end.column - span.start.column)
    regions = {}
    for region in op.regions:
        opening = first + region.offset
        is_moved = opening == row and region.column >= span.end.column
        if region.height or not is_moved:
            regions[opening, region.column + (growth if is_moved else 0)] = region
    parsers: list[_Listener] = []

    def start() -> OpParser:
        parser = _Listener(lines, first, op.column, len(lines), chunk.reader.terms, region_at)
        parser.default_dialect = op.block.region.default_dialect
        parser.place, parser.tried = (row, span.start.column), {}
        parsers.append(parser)
        return parser

    def region_at(opening: int, brace: int, dialect: str) -> Region:
        if (opening, brace) not in regions:
            raise ReadError("with this text, there is a region that the op does not have", opening)
        return regions[opening, brace]

    with suppress(ReadError):
        return read_statement(start, chunk.catalog)[0], parsers[0]
    return None, parsers[0]


def operand_at(op: Operation, name: Span) -> tuple[Parsed, int] | None:
    """The op as parsed and the operand's index, if it would be whole with a value in place of `name`."""
    if layout.has_weights(op):
        return None
    parsed, parser = _read_with(op, name, _NO_VALUE)
    if parsed is None or not parsed.understood or (parsed.definition and parsed.definition.last_release):
        return None
    slots = [parser.names[slot] for slot, _ in parsed.operands]
    return (parsed, slots.index(_NO_VALUE)) if _NO_VALUE in slots else None


def wanted_at(op: Operation, word: Span) -> Wanted | None:
    """`None` if we have no syntax for the op, or the text before `word` does not fit it."""
    definition = op.parsed.definition
    if definition is None or layout.has_weights(op):
        return None
    tried = [*_read_with(op, word, f"{_NO_WORD} ")[1].tried]
    # A syntax asks whether the next word is among an enum's cases, which no listener hears.
    for cases in (declared.cases for declared in definition.attributes if declared.cases):
        # Two are tried, since one such as `none` may pass for a type.
        parsers = [_read_with(op, word, f"{case} ")[1] for case in {min(cases), max(cases)}]
        if all((parser.end_row, parser.end_column) > parser.place for parser in parsers):
            tried += cases
    keywords = [text for text in dict.fromkeys(tried) if text[:1].isalpha() and text != "loc"]
    return Wanted(keywords, "%" in tried, "#" in tried) if tried else None
