"""Ever larger pieces of syntax around the cursor."""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.syntax import layout
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.marks import LONG_LINE, marks_on, scan
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

_WORD = pattern(r"[\w$.]+")
_BRACKET = pattern(r"->|[<>]=|[][(){}<>]")


def selections(document: Document, position: Position) -> list[Span]:
    """Innermost first. Each contains the one before it, and there is at least one."""
    position = document.buffer.clamp(position)
    around = {span for span in _candidates(document, position) if span.touches(position)}
    chain: list[Span] = []
    for span in sorted(around, key=lambda span: (span.start, -span.end.line, -span.end.column)):
        # Of two neighbours that the cursor touches, the later is wanted.
        while chain and span.end > chain[-1].end:
            chain.pop()
        chain.append(span)
    return chain[::-1] or [Span(position, position)]


def _candidates(document: Document, position: Position) -> Iterator[Span]:
    lines = document.buffer.lines
    marks = [mark.span for mark in marks_on(lines, position.line) if mark.span.touches(position)]
    yield from marks or (span_on_line(position.line, *it.span()) for it in scan(_WORD, lines[position.line]))
    op = document.op_at(position)
    if not op.is_root:
        own = layout.own_fragments(op)
        yield from _brackets(own)
        if all(len(lines[fragment.line]) <= LONG_LINE for fragment in own):
            yield from (token.span for token in layout.tokens(op))
    for outer in [op, *op.ancestors()][:-1]:
        yield outer.span
        yield from _parts_of(outer, position)
    if statements := document.source.chunk_at(position.line).statements:
        yield Span(statements[0].span.start, statements[-1].span.end)


def _parts_of(op: Operation, position: Position) -> Iterator[Span]:
    for region in op.regions:
        yield region.span
        for block in region.blocks if region.span.touches(position) else ():
            yield from _block_spans(block, position)


def _block_spans(block: Block, position: Position) -> Iterator[Span]:
    if block.ops:
        yield Span(block.ops[0].span.start, block.ops[-1].span.end)
    if block.label:
        label = layout.label_span(block)
        yield label
        yield Span(label.start, block.ops[-1].span.end if block.ops else label.end)
        if label.touches(position):
            yield from _brackets(layout.label_fragments(block))


def _brackets(fragments: list[layout.Fragment]) -> Iterator[Span]:
    """For each pair, what is between the brackets, and that with them."""
    opened: list[Position] = []
    for line, start, code in fragments:
        for bracket in _BRACKET.finditer(code):
            column = start + bracket.start()
            if bracket[0] in ("(", "[", "{", "<"):
                opened.append(Position(line, column))
            elif opened and len(bracket[0]) == 1:
                first = opened.pop()
                yield Span(Position(first.line, first.column + 1), Position(line, column))
                yield Span(first, Position(line, column + 1))
