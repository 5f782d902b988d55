"""Text edits. All the edits of one list refer to the text before any of them."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.positions import Position, Span


class TextEdit(NamedTuple):
    span: Span
    text: str


def insert(position: Position, text: str) -> TextEdit:
    return TextEdit(Span(position, position), text)


def apply_edits(buffer: TextBuffer, edits: Iterable[TextEdit]) -> str:
    """The edited text. Insertions at one place keep their order."""
    pieces = []
    done = Position(0, 0)
    for span, text in sorted(edits, key=lambda edit: edit.span):
        if span.start < done:
            raise ValueError(f"edits overlap on line {span.start.line + 1}")
        pieces += [buffer.slice(Span(done, span.start)), text]
        done = span.end
    pieces.append(buffer.slice(Span(done, buffer.end)))
    return "".join(pieces)
