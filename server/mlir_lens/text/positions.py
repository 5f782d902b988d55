"""Positions count lines and code points from 0; editors may count columns in other units."""

from typing import Literal, NamedTuple

Encoding = Literal["utf-8", "utf-16", "utf-32"]


class Position(NamedTuple):
    line: int
    column: int


class Span(NamedTuple):
    start: Position
    end: Position

    def touches(self, position: Position) -> bool:
        """Whether a cursor at `position` is in this span or at one of its ends."""
        return self.start <= position <= self.end


def span_on_line(line: int, start: int, end: int) -> Span:
    return Span(Position(line, start), Position(line, end))


def column_to_units(line: str, column: int, encoding: Encoding) -> int:
    if encoding == "utf-32" or line.isascii():
        return column
    if encoding == "utf-8":
        return len(line[:column].encode("utf-8", "surrogatepass"))
    return len(line[:column].encode("utf-16-le", "surrogatepass")) // 2


def units_to_column(line: str, units: int, encoding: Encoding) -> int:
    """The column at `units`. One inside a character stands for the start of that character."""
    if encoding == "utf-32" or line.isascii():
        return units
    column = 0
    for character in line:
        units -= column_to_units(character, 1, encoding)
        if units < 0:
            break
        column += 1
    return column
