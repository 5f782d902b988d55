"""Where in the tree the user is typing. The text there is usually not valid yet."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.ir.dominance import block_dominates
from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.scopes import visible_regions
from mlir_lens.ir.shapes import Shape
from mlir_lens.syntax import layout
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lexical import SUFFIX, VALUE, WORD, ReadError, code_of, pattern
from mlir_lens.syntax.marks import LONG_LINE
from mlir_lens.syntax.parser import OpParser
from mlir_lens.syntax.statements import read_statement
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

_TOKEN = pattern(rf'{VALUE}|[\^#!]{SUFFIX}|@?(?:{WORD}|"+)|\d[\w.]*|->|\S')
_PLACEHOLDER = "%$cursor$"


class Lexeme(NamedTuple):
    text: str
    span: Span


class Place(NamedTuple):
    """The cursor is in `region`, and in the own text of `statement` if there is one."""

    position: Position
    region: Region
    statement: Operation | None


def place_at(document: Document, position: Position) -> Place:
    op = document.op_at(position)
    region = next((r for r in op.regions if op.is_root or r.span.start < position < r.span.end), None)
    if region is None:
        return Place(position, op.block.region, op)
    end = _end_of_code_before(document, position)
    before = document.op_at(end) if end else op
    continues = before is not op and not before.is_root and before.block.region is region
    return Place(position, region, before if continues else None)


def _end_of_code_before(document: Document, position: Position) -> Position | None:
    """On the cursor's line, or on the line before if that breaks off within a list."""
    lines, line = document.buffer.lines, position.line
    if len(lines[line]) > LONG_LINE:
        return None
    if code := code_of(lines[line])[: position.column].rstrip():
        return Position(line, len(code))
    code = code_of(lines[line - 1]).rstrip() if line and len(lines[line - 1]) <= LONG_LINE else ""
    return Position(line - 1, len(code)) if code.endswith((",", "(", "[")) else None


def lexemes_before(op: Operation, position: Position) -> list[Lexeme]:
    """The tokens between the op's name and `position`, with strings blanked."""
    after = layout.name_span(op).end
    lexemes = [
        Lexeme(found[0], span_on_line(line, start + found.start(), start + found.end()))
        for line, start, code in layout.own_fragments(op)
        for found in _TOKEN.finditer(code)
    ]
    return [lexeme for lexeme in lexemes if after <= lexeme.span.start and lexeme.span.end <= position]


def operand_at(op: Operation, name: Span) -> tuple[Shape, int] | None:
    """The op's shape and the operand's index, if it would be whole with a value in place of `name`."""
    chunk = chunk_of(op)
    lines, row = chunk.reader.lines.copy(), name.start.line - chunk.first_line
    first = chunk.reader.row_of(op)
    if any(len(lines[line - chunk.first_line]) > LONG_LINE for line, _, _ in layout.own_fragments(op)):
        return None
    lines[row] = lines[row][: name.start.column] + _PLACEHOLDER + lines[row][name.end.column :]
    growth = len(_PLACEHOLDER) - (name.end.column - name.start.column)
    regions = {}
    for region in op.regions:
        opening = first + region.offset
        is_moved = opening == row and region.column >= name.end.column
        if region.height or not is_moved:
            regions[opening, region.column + (growth if is_moved else 0)] = region

    def start() -> OpParser:
        parser = OpParser(lines, first, op.column, len(lines), chunk.reader.terms, region_at)
        parser.default_dialect = op.block.region.default_dialect
        return parser

    def region_at(opening: int, brace: int, dialect: str) -> Region:
        if (opening, brace) not in regions:
            raise ReadError("with the value, there is a region that the op does not have", opening)
        return regions[opening, brace]

    try:
        shape, parser = read_statement(start, chunk.catalog)
    except ReadError:
        return None
    index = next(
        (n for n, (slot, _) in enumerate(shape.operands) if parser.names[slot] == _PLACEHOLDER), None
    )
    return (shape, index) if shape.understood and index is not None else None


def values_in_scope(place: Place) -> Iterator[Value]:
    """The values that can be used at the place, nearest first."""
    position = place.statement.span.start if place.statement else place.position
    for region in visible_regions(place.region):
        yield from _values_before(region, position)
        position = region.op.span.start


def _values_before(region: Region, position: Position) -> Iterator[Value]:
    own = _block_at(region, position)
    if own is None:
        return
    place = position.line - region.line, position.column
    count = bisect_left(own.ops, place, key=lambda op: (op.offset, op.column))
    yield from _values_of(own, own.ops[:count])
    for block in reversed(region.blocks):
        if block is not own and block_dominates(block, own):
            yield from _values_of(block, block.ops)
    if _may_be_graph(region):
        later = (op for op in own.ops[count:] if (op.offset, op.column) != place)
        yield from (result for op in later for result in op.results if result.name)


def _may_be_graph(region: Region) -> bool:
    """In a graph region, a value may be used before its definition."""
    op = region.op
    return len(region.blocks) == 1 and (op.shape.definition is None or op.has("HasOnlyGraphRegion"))


def _values_of(block: Block, ops: list[Operation]) -> Iterator[Value]:
    yield from (result for op in reversed(ops) for result in op.results if result.name)
    yield from block.arguments


def _block_at(region: Region, position: Position) -> Block | None:
    started = (b for b in reversed(region.blocks) if not b.label or layout.label_span(b).start < position)
    return next(started, None)
