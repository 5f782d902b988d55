"""Relates a text to an edited one: where a place goes, and which edits lead there."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from mlir_lens.text.buffer import TextBuffer, line_length
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span


def end_of(start: Position, text: str) -> Position:
    lines, column = TextBuffer(text).end
    return Position(start.line + lines, column if lines else start.column + column)


def moved_by(place: Position, span: Span, new_end: Position) -> Position | None:
    if place < span.end:
        return place if place < span.start else None
    column = place.column + (new_end.column - span.end.column if place.line == span.end.line else 0)
    return Position(place.line + new_end.line - span.end.line, column)


def _shared_start(first: str, second: str) -> int:
    shortest = min(len(first), len(second))
    return next((column for column in range(shortest) if first[column] != second[column]), shortest)


def _narrowed(line: int, old: str, new: str) -> TextEdit:
    """An edit of one line that leaves out what stays at either end."""
    old, new = old[: line_length(old)], new[: line_length(new)]
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    return TextEdit(Span(Position(line, head), Position(line, len(old) - tail)), new[head : len(new) - tail])


def edits_between(old: TextBuffer, new: TextBuffer) -> Iterator[TextEdit]:
    for tag, first, end, new_first, new_end in SequenceMatcher(None, old.lines, new.lines).get_opcodes():
        if tag == "replace" and end - first == new_end - new_first:
            yield from map(_narrowed, range(first, end), old.lines[first:end], new.lines[new_first:new_end])
        elif tag != "equal":
            span = Span(old.clamp(Position(first, 0)), old.clamp(Position(end, 0)))
            yield TextEdit(span, "".join(new.lines[new_first:new_end]))
