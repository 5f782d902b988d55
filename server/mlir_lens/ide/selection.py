"""Ever larger pieces of syntax around the cursor."""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.syntax import layout
from mlir_lens.syntax.tokens import Token, bracket_pairs, tokens_in, tokens_on
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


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
    yield from (token.span for token in tokens_on(lines, position.line) if token.kind != "punctuation")
    op = document.op_at(position)
    if not op.is_root:
        yield from _brackets(layout.own_tokens(op))
        if not layout.has_weights(op):
            yield from (token.span for token in layout.tokens(op))
    for outer in [op, *op.ancestors()][:-1]:
        yield outer.span
        yield from _parts_of(lines, outer, position)
    if statements := document.source.chunk_at(position.line).statements:
        yield Span(statements[0].span.start, statements[-1].span.end)


def _parts_of(lines: list[str], op: Operation, position: Position) -> Iterator[Span]:
    for region in op.regions:
        yield region.span
        for block in region.blocks if region.span.touches(position) else ():
            yield from _block_spans(lines, block, position)


def _block_spans(lines: list[str], block: Block, position: Position) -> Iterator[Span]:
    if block.ops:
        yield Span(block.ops[0].span.start, block.ops[-1].span.end)
    if block.label:
        label = layout.label_span(block)
        yield label
        yield Span(label.start, block.ops[-1].span.end if block.ops else label.end)
        if label.touches(position):
            yield from _brackets([*tokens_in(lines, label)])


def _brackets(tokens: list[Token]) -> Iterator[Span]:
    """For each pair, what is between the brackets, and that with them."""
    for opener, closer in bracket_pairs(tokens):
        yield Span(opener.span.end, closer.span.start)
        yield Span(opener.span.start, closer.span.end)
