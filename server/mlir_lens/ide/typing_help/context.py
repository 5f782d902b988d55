"""Where in the tree the user is typing. The text there is usually not valid yet."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.ir.dominance import block_dominates
from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.scopes import visible_regions
from mlir_lens.syntax import layout
from mlir_lens.syntax.tokens import Token, tokens_on
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


class Surroundings(NamedTuple):
    """The cursor is in `region`, and in the own text of `statement` if there is one."""

    position: Position
    region: Region
    statement: Operation | None


def surroundings_at(document: Document, position: Position) -> Surroundings:
    op = document.op_at(position)
    region = next((r for r in op.regions if op.is_root or r.span.start < position < r.span.end), None)
    if region is None:
        return Surroundings(position, op.block.region, op)
    end = _end_of_code_before(document, position)
    before = document.op_at(end) if end else op
    continues = before is not op and not before.is_root and before.block.region is region
    return Surroundings(position, region, before if continues else None)


def _end_of_code_before(document: Document, position: Position) -> Position | None:
    """On the cursor's line, or on the line before if that breaks off within a list."""
    lines, line = document.buffer.lines, position.line
    if code := _code_on(lines, line, position.column):
        return code[-1].span.end
    code = _code_on(lines, line - 1) if line else []
    return code[-1].span.end if code and code[-1].text in (",", "(", "[") else None


def _code_on(lines: list[str], line: int, end: int | None = None) -> list[Token]:
    return [token for token in tokens_on(lines, line, 0, end) if token.kind != "comment"]


def tokens_before(op: Operation, position: Position) -> list[Token]:
    """The tokens between the op's name and `position`."""
    after = layout.name_span(op).end
    return [
        token for token in layout.own_tokens(op) if after <= token.span.start and token.span.end <= position
    ]


def values_in_scope(place: Surroundings) -> Iterator[Value]:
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
    return len(region.blocks) == 1 and (op.parsed.definition is None or op.has("HasOnlyGraphRegion"))


def _values_of(block: Block, ops: list[Operation]) -> Iterator[Value]:
    yield from (result for op in reversed(ops) for result in op.results if result.name)
    yield from block.arguments


def _block_at(region: Region, position: Position) -> Block | None:
    started = (b for b in reversed(region.blocks) if not b.label or layout.label_span(b).start < position)
    return next(started, None)
