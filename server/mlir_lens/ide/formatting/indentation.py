"""Indents statements by their depth."""

from typing import NamedTuple

from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import own_tokens
from mlir_lens.syntax.splitting import Splitting
from mlir_lens.syntax.tokens import bracket_pairs, open_brackets, tokens_on
from mlir_lens.text.buffer import indentation, line_length
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import span_on_line

_CLOSERS = (")", "]", "}", "#-}")


class Style(NamedTuple):
    """`step` is the width of one level, and of a tab."""

    step: int = 2
    uses_tabs: bool = False


class Indenter:
    """Rows count from the start of the chunk. The first statement or brace on a row decides its width."""

    def __init__(self, chunk: Chunk, style: Style, rows: range, splitting: Splitting) -> None:
        self._splitting = splitting
        self._chunk = chunk
        self._lines = chunk.lines
        self._style = style
        self._rows = rows
        self._widths: dict[int, int] = {}
        # The rows that start within the angle brackets of an attribute or a type.
        self._frozen: set[int] = set()

    def edits(self) -> list[TextEdit]:
        self._place_contents(self._chunk.root.regions[0], 0, -self._style.step)
        edits = []
        for row in self._rows:
            old = self._indentation(row)
            new = self._blanks(self._widths[row]) if row in self._widths else old
            if new != old and len(old) < line_length(self._lines[row]) and not self._has_meaning(row):
                edits.append(TextEdit(span_on_line(self._chunk.first_line + row, 0, len(old)), new))
        return edits

    def _has_meaning(self, row: int) -> bool:
        """MLIR keeps an unknown dialect's attribute as text, and tools know a marker by its column."""
        is_marker = self._starts_with(row, ("//---", "// -----")) or self._splitting.is_marker(
            self._lines[row]
        )
        return is_marker or row in self._frozen

    def _freeze_terms(self, op: Operation) -> None:
        tokens, first = own_tokens(op), self._chunk.first_line
        unclosed = [(tokens[index], tokens[-1]) for index in open_brackets(tokens)]
        for opener, closer in [*bracket_pairs(tokens), *unclosed]:
            if opener.text == "<":
                self._frozen.update(
                    range(opener.span.start.line - first + 1, closer.span.end.line - first + 1)
                )

    def _blanks(self, width: int) -> str:
        tabs, spaces = divmod(width, self._style.step) if self._style.uses_tabs else (0, width)
        return "\t" * tabs + " " * spaces

    def _indentation(self, row: int) -> str:
        return indentation(self._lines[row])

    def _old_width(self, row: int) -> int:
        return len(self._indentation(row).expandtabs(self._style.step))

    def _starts_with(self, row: int, prefixes: str | tuple[str, ...]) -> bool:
        return self._lines[row].startswith(prefixes, len(self._indentation(row)))

    def _place_contents(self, region: Region, opening: int, outer: int) -> None:
        """`outer` is the width of the region's labels and of its closing brace."""
        inner, widths, rows = outer + self._style.step, self._widths, self._rows
        free = opening + (not region.op.is_root)
        for block in region.blocks:
            if label := block.label:
                row = opening + label.offset
                self._place_comments(free, row, outer)
                widths.setdefault(row, outer)
                self._place_continuation(row, row, row + label.height)
                free = row + label.height + 1
            for op in block.ops:
                row = opening + op.offset
                if free < row:
                    self._place_comments(free, row, inner)
                widths.setdefault(row, inner)
                free = row + op.height + 1
                if op.height and row < rows.stop and rows.start < free:
                    self._place_rest(op, row)
        self._place_comments(free, min(opening + region.height, len(self._lines)), inner)

    def _place_rest(self, op: Operation, row: int) -> None:
        checkpoint()
        if op.height > sum(region.height for region in op.regions):
            self._freeze_terms(op)
        start = row
        for region in op.regions:
            opening = row + region.offset
            closing = min(opening + region.height, len(self._lines) - 1)
            self._place_continuation(row, start, opening)
            # As in `linalg.map`, a region may hang from the later line that opens it.
            hangs = self._old_width(closing) == self._old_width(opening) != self._old_width(row)
            outer = self._widths[opening if hangs and self._starts_with(closing, "}") else row]
            self._place_contents(region, opening, outer)
            self._widths.setdefault(closing, outer)
            start = closing
        self._place_continuation(row, start, row + op.height)

    def _place_continuation(self, origin: int, start: int, end: int) -> None:
        """The rows after `start` keep their distance from the statement's first, so alignment survives."""
        depth = 0
        for row in range(start + 1, min(end + 1, len(self._lines))):
            for text, _ in tokens_on(self._lines, row - 1):
                depth = max(depth + (text in ("(", "[", "{", "{-#")) - (text in _CLOSERS), 0)
            distance = max(self._old_width(row) - self._old_width(origin), 0)
            is_comment = self._starts_with(row, "//")
            if not distance and depth and not self._starts_with(row, _CLOSERS):
                distance = depth * self._style.step
            if not (is_comment and self._old_width(row) == 0):
                self._widths.setdefault(row, self._widths[origin] + distance)

    def _place_comments(self, start: int, end: int, width: int) -> None:
        """One at the margin of indented code, such as a FileCheck line, is there on purpose."""
        if start >= end or end <= self._rows.start or start >= self._rows.stop:
            return
        neighbours = [row for row in (start - 1, end) if 0 <= row < len(self._lines)]
        among_indented = any(map(self._old_width, neighbours))
        for row in range(start, end):
            if self._old_width(row) or not among_indented:
                self._widths.setdefault(row, width)
