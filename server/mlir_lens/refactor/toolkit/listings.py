"""Edits to lists with commas, such as arguments, operands and types, that keep how a list is laid out."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mlir_lens.refactor.toolkit.editing import end_of_line, ends_line, erase, starts_line
from mlir_lens.syntax.lexical import STRING, next_token, pattern, skip_brackets
from mlir_lens.text.buffer import indentation
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

_PIECE = pattern(rf"{STRING}|->|\w+|.")


class Listing(NamedTuple):
    """`span` includes the parentheses, if the list has any."""

    span: Span
    items: Sequence[Span]

    @property
    def is_bare(self) -> bool:
        return bool(self.items) and self.items[0].start == self.span.start


def bare_listing(items: Sequence[Span]) -> Listing:
    return Listing(Span(items[0].start, items[-1].end), items)


def token_after(document: Document, position: Position) -> Position:
    lines = document.buffer.lines
    return Position(*next_token(lines, *position, len(lines)))


def listing_at(document: Document, opening: Position) -> Listing:
    """The list in the parentheses that open at `opening`."""
    lines = document.buffer.lines
    items: list[Span] = []
    end, is_new_item = Position(opening.line, opening.column + 1), True
    while True:
        start = line, column = token_after(document, end)
        piece = _PIECE.match(lines[line], column)
        assert piece
        end = Position(line, piece.end())
        if piece[0] == ")":
            return Listing(Span(opening, end), items)
        if piece[0] in ("(", "[", "{", "<"):
            end = Position(*skip_brackets(lines, line, column, len(lines)))
        if piece[0] != ",":
            items.append(Span(start if is_new_item else items.pop().start, end))
        is_new_item = piece[0] == ","


def append_items(document: Document, listing: Listing, added: Sequence[str]) -> list[TextEdit]:
    """A list that has a line for each item gets one for each new item."""
    if not added:
        return []
    if not listing.items:
        line, column = listing.span.start
        return [insert(Position(line, column + 1), ", ".join(added))]
    last = listing.items[-1]
    if not starts_line(document, last.start):
        return [insert(last.end, "".join(f", {item}" for item in added))]
    new_line = document.buffer.line_end + indentation(document.buffer.lines[last.start.line])
    behind = end_of_line(document, last.end.line) if ends_line(document, last.end) else last.end
    return [insert(last.end, ","), insert(behind, ",".join(new_line + item for item in added))]


def drop_items(document: Document, listing: Listing, dropped: Collection[int]) -> list[TextEdit]:
    """Take out items with their commas. Comments stay."""
    items, spans = listing.items, []
    kept = [number for number in range(len(items)) if number not in dropped]
    for before, after in zip([-1, *kept], kept, strict=False):
        if after > before + 1:
            spans.append(Span(items[before + 1].start, items[after].start))
    if len(items) - 1 in dropped:
        spans.append(Span(items[kept[-1]].end if kept else items[0].start, items[-1].end))
    return [erase(document, span) for span in spans]
