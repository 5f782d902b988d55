"""A file's text and its chunks, kept in step."""

from bisect import bisect_right

from mlir_lens.ir.definitions import Catalog
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.lit_script import directive_in, read_script
from mlir_lens.syntax.splitting import splitting_for
from mlir_lens.text.buffer import LineChange, TextBuffer, difference, lines_with
from mlir_lens.text.positions import Span


class SourceFile:
    """A marker line is the first line of the chunk that it opens. `script` has the file's RUN lines."""

    def __init__(self, text: str | list[str], catalog: Catalog) -> None:
        self.buffer = TextBuffer(text)
        self.catalog = catalog
        self.chunks: list[Chunk] = []
        lines = self.buffer.lines
        commented = self._commented(0, len(lines))
        self._directives = [number for number in commented if directive_in(lines[number])]
        self.script = read_script(lines, self._directives)
        self.splitting = splitting_for(self.script)
        self._split(commented)

    def chunk_at(self, line: int) -> Chunk:
        return self.chunks[self._index_at(line)]

    def edit(self, span: Span | None, text: str | list[str]) -> LineChange:
        """Replace `span`, or with `None` the whole text."""
        if span is None:
            lines = TextBuffer(text).lines
            change = difference(self.buffer.lines, lines)
            self.buffer.lines = lines
        else:
            change = self.buffer.replace(span, "".join(text) if isinstance(text, list) else text)
        if change.first < max(change.old_end, change.new_end):
            self._follow(change)
        return change

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self.chunks, line, key=lambda chunk: chunk.first_line) - 1, 0)

    def _commented(self, first: int, end: int) -> list[int]:
        return lines_with("//", self.buffer.lines[first:end], first)

    def _follow(self, change: LineChange) -> None:
        lines, splitting = self.buffer.lines, self.splitting
        commented = self._commented(change.first, change.new_end)
        self._follow_script(change, commented)
        index = self._index_at(change.first - 1) if change.first else 0
        chunk, following = self.chunks[index], self.chunks[index + 1 :]
        first, old_end = change.first - chunk.first_line, change.old_end - chunk.first_line
        if (
            (self.splitting != splitting and self._splits_elsewhere(index, change.growth))
            or (following and following[0].first_line < change.old_end)
            or any(splitting.is_marker(lines[number]) for number in commented)
            or any(map(splitting.follows_code, chunk.lines[max(first - 1, 0) : old_end]))
        ):
            self._split(self._commented(0, len(lines)))
            return
        for later in following:
            later.move_to(later.first_line + change.growth)
        chunk.edit(first, old_end, lines[change.first : change.new_end])

    def _splits_elsewhere(self, edited: int, growth: int) -> bool:
        """Whether new RUN lines divide the text in another way. The chunk at the index `edited` grew."""
        starts = [chunk.first_line + growth * (index > edited) for index, chunk in enumerate(self.chunks)]
        lines = self.buffer.lines
        return starts != self.splitting.starts(lines, self._commented(0, len(lines)))

    def _follow_script(self, change: LineChange, commented: list[int]) -> None:
        lines, known = self.buffer.lines, self._directives
        written = [number for number in commented if directive_in(lines[number])]
        self._directives = [
            *(number for number in known if number < change.first),
            *written,
            *(number + change.growth for number in known if number >= change.old_end),
        ]
        if written or (known and known[-1] >= change.first):
            self.script = read_script(lines, self._directives)
            self.splitting = splitting_for(self.script)

    def _split(self, commented: list[int]) -> None:
        """Divide the text anew, keeping the chunks whose text is the same."""
        lines = self.buffer.lines
        starts = self.splitting.starts(lines, commented)
        known = {tuple(chunk.lines): chunk for chunk in self.chunks}
        self.chunks = []
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            own = lines[start:end]
            chunk = (known.pop(tuple(own), None) if known else None) or Chunk(own, start, self.catalog)
            chunk.move_to(start)
            self.chunks.append(chunk)
