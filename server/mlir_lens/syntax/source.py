"""A file's text and its chunks, kept in step."""

import re
from bisect import bisect_right

from mlir_lens.ir.definitions import Catalog
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.incremental import TreeChange
from mlir_lens.text.buffer import LineChange, TextBuffer, difference
from mlir_lens.text.positions import Span

# Also how the header of a pass dump starts.
CHUNK_MARKER = "// -----"
_DUMP_HEADER = re.compile(r"\ufeff?// -----// IR Dump (.{1,2000}?) //-----")


def dump_header(chunk: Chunk) -> re.Match[str] | None:
    """For a chunk that a pass manager printed. Its group says when, as in "After CSE (cse)"."""
    return _DUMP_HEADER.match(chunk.lines[0]) if chunk.lines else None


class SourceFile:
    """A marker line is the first line of the chunk that it opens."""

    def __init__(self, text: str | list[str], catalog: Catalog) -> None:
        self.buffer = TextBuffer(text)
        self.catalog = catalog
        self.chunks: list[Chunk] = []
        self._split()

    def chunk_at(self, line: int) -> Chunk:
        return self.chunks[self._index_at(line)]

    def edit(self, span: Span | None, text: str | list[str]) -> tuple[LineChange, list[TreeChange]]:
        """Replace `span`, or with `None` the whole text."""
        if span is None:
            lines = TextBuffer(text).lines
            change = difference(self.buffer.lines, lines)
            self.buffer.lines = lines
        else:
            change = self.buffer.replace(span, "".join(text) if isinstance(text, list) else text)
        return change, self._follow(change) if change.first < max(change.old_end, change.new_end) else []

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self.chunks, line, key=lambda chunk: chunk.first_line) - 1, 0)

    def _follow(self, change: LineChange) -> list[TreeChange]:
        new_lines = self.buffer.lines[change.first : change.new_end]
        index = self._index_at(change.first - 1) if change.first else 0
        chunk, following = self.chunks[index], self.chunks[index + 1 :]
        crosses_marker = following and following[0].first_line < change.old_end
        if crosses_marker or any(line.startswith(CHUNK_MARKER) for line in new_lines):
            self._split()
            return []
        for later in following:
            later.move_to(later.first_line + change.growth)
        return chunk.edit(change.first - chunk.first_line, change.old_end - chunk.first_line, new_lines)

    def _split(self) -> None:
        """Divide the text anew, keeping the chunks whose text is the same."""
        lines = self.buffer.lines
        starts = [0, *[number for number, line in enumerate(lines) if line.startswith(CHUNK_MARKER)]]
        known = {tuple(chunk.lines): chunk for chunk in self.chunks}
        self.chunks = []
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            own = lines[start:end]
            chunk = (known.pop(tuple(own), None) if known else None) or Chunk(own, start, self.catalog)
            chunk.move_to(start)
            self.chunks.append(chunk)
