"""Where statements go among the lines of a file, and what goes with one that is taken out.

An op's own comments are the comment lines directly above it and the comment at the end of its last line.
"""

from collections.abc import Sequence
from itertools import pairwise

from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.tokens import code_end, is_comment
from mlir_lens.text.buffer import TextBuffer, indentation, line_length, split_lines
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.text.positions import Position, Span

_DEEPEST_INDENT = 4000


def comment_in(line: str) -> str:
    return line[code_end(line) :].strip() if "//" in line else ""


def reindented(text: str, old: str, new: str) -> str:
    """All lines but the first."""
    if old == new:
        return text
    first, *rest = split_lines(text)
    lines = [new + line.removeprefix(old) if line_length(line) or line is rest[-1] else line for line in rest]
    return "".join([first, *lines])


class Lines:
    """A statement is text whose first line is not indented, and whose others are as they will stand."""

    def __init__(self, buffer: TextBuffer) -> None:
        self._buffer, self._lines = buffer, buffer.lines
        self.line_end = buffer.line_end

    def indent_of(self, line: int) -> str:
        return indentation(self._lines[line][:_DEEPEST_INDENT])

    def indentation_step(self, op: Operation) -> str:
        """One level of indentation, as the text around `op` has it."""
        nested = [*op.children[:1], op, *op.ancestors()][:-1]
        for deep, shallow in pairwise(self.indent_of(it.line) for it in nested):
            if deep != shallow and deep.startswith(shallow):
                return deep[len(shallow) :]
        return "  "

    def starts_line(self, position: Position) -> bool:
        return not self._lines[position.line][: position.column].strip(" \t\ufeff")

    def ends_line(self, position: Position) -> bool:
        """Whether at most a comment follows."""
        return not code_end(self._lines[position.line][position.column :])

    def has_own_lines(self, span: Span) -> bool:
        return self.starts_line(span.start) and self.ends_line(span.end)

    def comments_within(self, span: Span) -> list[str]:
        return [*filter(None, map(comment_in, self._lines[span.start.line : span.end.line]))]

    def first_own_line(self, op: Operation) -> int:
        """For an op that starts its line: where the comments above it start."""
        line = op.line
        if line and is_comment(self._lines[line - 1]):
            # The line that opens a chunk, and the RUN lines that open a file, are about no op.
            first = chunk_of(op).first_line
            while (
                line > first + bool(first)
                and is_comment(above := self._lines[line - 1])
                and "RUN:" not in above
            ):
                line -= 1
        return line

    def with_comments(self, op: Operation) -> Span:
        """On a shared line, a comment at the end is nobody's."""
        span = op.span
        if not self.has_own_lines(span):
            return span
        first, last = self.first_own_line(op), span.end.line
        return Span(
            Position(first, len(self.indent_of(first))), Position(last, line_length(self._lines[last]))
        )

    def insert_before(self, op: Operation, statements: Sequence[str]) -> list[TextEdit]:
        """Above the op and its comments. There is one edit for each statement."""
        start = op.span.start
        if not self.starts_line(start):
            return self._within_line(start, statements, "", " ")
        return self._as_lines(self.first_own_line(op), statements, self.indent_of(start.line))

    def insert_behind(self, end: Position, statements: Sequence[str], indent: str) -> list[TextEdit]:
        if not self.ends_line(end):
            return self._within_line(end, statements, " ", "")
        if end.line + 1 < len(self._lines):
            return self._as_lines(end.line + 1, statements, indent)
        return [insert(self._buffer.end, self.line_end + indent + text) for text in statements]

    def insert_before_brace(self, brace: Position, statements: Sequence[str], indent: str) -> list[TextEdit]:
        if self.starts_line(brace):
            return self._as_lines(brace.line, statements, indent)
        is_apart = self._lines[brace.line][brace.column - 1].isspace()
        first, *rest = self._within_line(brace, statements, "", " ")
        return [first if is_apart or first.text[0].isspace() else insert(brace, f" {first.text}"), *rest]

    def _as_lines(self, line: int, statements: Sequence[str], indent: str) -> list[TextEdit]:
        return [insert(Position(line, 0), indent + text + self.line_end) for text in statements]

    def _within_line(
        self, at: Position, statements: Sequence[str], before: str, after: str
    ) -> list[TextEdit]:
        """A statement with a comment or several lines needs lines of its own."""
        if not any(len(split_lines(text)) > 1 or comment_in(text) for text in statements):
            return [insert(at, before + text + after) for text in statements]
        new_line = self.line_end + self.indent_of(at.line)
        last = len(statements) - 1
        return [insert(at, new_line + text + new_line * (n == last)) for n, text in enumerate(statements)]

    def remove(self, span: Span, spares_blanks_before: bool = False) -> TextEdit:
        """Take out `span` with the blanks beside it, and its lines if it has them to itself."""
        start, end = span
        before, after = self._lines[start.line][: start.column], self._lines[end.line][end.column :]
        if not before.strip() and not after.strip():
            span = Span(Position(start.line, 0), self._buffer.clamp(Position(end.line + 1, 0)))
        elif after.strip():
            span = Span(start, Position(end.line, end.column + len(indentation(after))))
        elif not spares_blanks_before:
            span = Span(Position(start.line, len(before.rstrip())), end)
        return TextEdit(span, "")

    def remove_code(self, span: Span, spares_blanks_before: bool = False) -> TextEdit:
        """Like `remove`, but leaves the comments within the span."""
        comments, (start, end) = self.comments_within(span), span
        if not comments:
            return self.remove(span, spares_blanks_before)
        new_line = self.line_end + self.indent_of(start.line)
        gap = " " if self._lines[start.line][: start.column][-1:].strip() else ""
        rest = new_line if self._lines[end.line][end.column :].strip() else ""
        return TextEdit(span, gap + new_line.join(comments) + rest)
