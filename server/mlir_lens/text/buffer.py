"""A document's text, kept as lines so that an edit copies only the lines that it touches."""

from itertools import compress, count
from operator import ne
from typing import NamedTuple

from mlir_lens.text.positions import Position, Span

LINE_ENDS = ("\n", "\r")
_LONGEST_SEARCHED = 10_000


class LineChange(NamedTuple):
    """The lines `first:old_end` became the lines `first:new_end`."""

    first: int
    old_end: int
    new_end: int

    @property
    def growth(self) -> int:
        return self.new_end - self.old_end


def split_lines(text: str) -> list[str]:
    """Lines with their ends. The last has none, and is empty after a final newline."""
    pieces = text.splitlines(keepends=True)
    last = pieces.pop() if pieces and not text.endswith(LINE_ENDS) else ""
    if len(pieces) == text.count("\n"):
        return [*pieces, last]
    # `splitlines` also breaks at form feeds and U+2028, which editors do not.
    lines, pending = [], []
    for piece in pieces:
        pending.append(piece)
        if piece.endswith(LINE_ENDS):
            lines.append("".join(pending))
            pending = []
    return [*lines, "".join([*pending, last])]


def line_length(line: str) -> int:
    """The length without the line end."""
    return len(line) - (2 if line.endswith("\r\n") else line.endswith(LINE_ENDS))


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def lines_with(text: str, lines: list[str], first: int = 0) -> list[int]:
    """The numbers of the lines that have the text, counting from `first`. Lines of weights are left out."""
    return [
        number for number, line in enumerate(lines, first) if len(line) < _LONGEST_SEARCHED and text in line
    ]


def difference(old: list[str], new: list[str], first: int = 0) -> LineChange:
    """The smallest run of lines that differs between two lists that start at line `first`."""
    shared = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), shared)
    tail = next(compress(range(shared - head), map(ne, reversed(old), reversed(new))), shared - head)
    return LineChange(first + head, first + len(old) - tail, first + len(new) - tail)


class TextBuffer:
    def __init__(self, text: str | list[str]) -> None:
        self.lines = split_lines(text) if isinstance(text, str) else text

    @property
    def text(self) -> str:
        return "".join(self.lines)

    @property
    def end(self) -> Position:
        return Position(len(self.lines) - 1, len(self.lines[-1]))

    @property
    def line_end(self) -> str:
        """The line end that new lines should get."""
        first = self.lines[0]
        return first[line_length(first) :] or "\n"

    def clamp(self, position: Position) -> Position:
        if position.line >= len(self.lines):
            return self.end
        return Position(position.line, min(position.column, line_length(self.lines[position.line])))

    def slice(self, span: Span) -> str:
        start, end = span
        if start.line == end.line:
            return self.lines[start.line][start.column : end.column]
        return "".join(self.pieces(span))

    def pieces(self, span: Span) -> list[str]:
        """The span's part of each line. Whole lines are not copied."""
        start, end = span
        pieces = self.lines[start.line : end.line + 1]
        pieces[-1] = pieces[-1][: end.column]
        pieces[0] = pieces[0][start.column :]
        return pieces

    def replace(self, span: Span, text: str) -> LineChange:
        start, end = sorted(map(self.clamp, span))
        first, stop = start.line, end.line + 1
        text = self.lines[first][: start.column] + text + self.lines[end.line][end.column :]
        if first and text.startswith("\n") and self.lines[first - 1].endswith("\r"):
            first -= 1
            text = self.lines[first] + text
        new = split_lines(text)
        if stop < len(self.lines):
            new.pop()
        change = difference(self.lines[first:stop], new, first)
        self.lines[change.first : change.old_end] = new[change.first - first : change.new_end - first]
        return change
