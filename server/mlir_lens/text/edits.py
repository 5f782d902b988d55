"""Text edits. All the edits of one list refer to the text before any of them."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.pausing import checkpoint
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.positions import Position, Span


class TextEdit(NamedTuple):
    span: Span
    text: str


def insert(position: Position, text: str) -> TextEdit:
    return TextEdit(Span(position, position), text)


def apply_edits(buffer: TextBuffer, edits: Iterable[TextEdit]) -> str:
    return "".join(edited_pieces(buffer, edits))


def edited_pieces(buffer: TextBuffer, edits: Iterable[TextEdit]) -> list[str]:
    """The edited text, with no copy of the lines that stay. Insertions at one place keep their order."""
    pieces = []
    done = Position(0, 0)
    for span, text in sorted(edits, key=lambda edit: edit.span):
        checkpoint()
        if span.start < done:
            raise ValueError(f"edits overlap on line {span.start.line + 1}")
        pieces += [*buffer.pieces(Span(done, span.start)), text]
        done = span.end
    return pieces + buffer.pieces(Span(done, buffer.end))


def merged(edits: Iterable[TextEdit]) -> list[TextEdit]:
    """The same change as sorted edits of which no two touch, so that every editor applies it alike.

    Removals may overlap, and a replacement may be listed twice.
    """
    result: list[TextEdit] = []
    previous = None
    for edit in sorted(edits, key=lambda edit: edit.span):
        (start, end), text = edit
        if not result or start > result[-1].span.end:
            result.append(edit)
        elif start == result[-1].span.end or not (text or (previous and previous.text)):
            last = result[-1]
            result[-1] = TextEdit(Span(last.span.start, max(end, last.span.end)), last.text + text)
        elif edit != previous:
            raise ValueError(f"edits overlap on line {start.line + 1}")
        previous = edit
    return result
