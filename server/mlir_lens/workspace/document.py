"""A file that is open: its text and tree, the options that apply, and its cached analyses."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from mlir_lens.analysis.bufferization import Bufferization, bufferization_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.incremental import TreeChange
from mlir_lens.syntax.layout import op_at
from mlir_lens.syntax.source import SourceFile
from mlir_lens.text.buffer import LineChange, TextBuffer
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace import option_sources
from mlir_lens.workspace.option_sources import TRANSFORM_OP, Choice, FileRequests, Request
from mlir_lens.workspace.project import Project, load_project
from mlir_lens.workspace.run_lines import Pipeline
from mlir_lens.workspace.settings import CopyOp, Settings

_LINES_OF_LONG_DUMP = 100_000
_MOST_LINES_IN_SIGHT = 30_000


class Document:
    """`revision` counts edits and changes of settings; `version` is the editor's own number."""

    def __init__(
        self,
        text: str | list[str],
        settings: Settings = Settings(),  # noqa: B008 (immutable)
        project: Project | None = None,
        path: Path | None = None,
    ) -> None:
        self.settings = settings
        self.project = project or load_project(None, settings)
        self.path = path
        self.uri = ""
        self.version: int | None = None
        self.revision = 0
        self.source = SourceFile(text, self.project.catalog)
        self._choices: dict[Chunk, Choice] = {}
        self._seen: dict[Chunk, None] = {}
        self._file_requests = FileRequests(self.source)

    @property
    def buffer(self) -> TextBuffer:
        return self.source.buffer

    @property
    def chunks(self) -> list[Chunk]:
        return self.source.chunks

    @property
    def is_long_dump(self) -> bool:
        """Whether this is a log of passes that is too long for an editor's features to cover all of it."""
        return len(self.buffer.lines) > _LINES_OF_LONG_DUMP and any(map(dump_header, self.chunks[1:3]))

    @property
    def chunks_in_sight(self) -> list[Chunk]:
        """All of them, or in a long dump those that were looked at last."""
        return [chunk for chunk in self.chunks if chunk in self._seen] if self.is_long_dump else self.chunks

    def look_at(self, first: int, last: int) -> bool:
        """The user sees these lines. True if that changes `chunks_in_sight`."""
        if not self.is_long_dump:
            return False
        seen = [chunk for chunk in self.chunks if first - len(chunk.lines) < chunk.first_line <= last]
        before, budget, self._seen = self._seen, _MOST_LINES_IN_SIGHT, {}
        for chunk in dict.fromkeys([*seen, *before]):
            if budget > 0:
                self._seen[chunk] = None
                budget -= len(chunk.lines)
        for chunk in self.chunks:
            if chunk not in self._seen:
                chunk.drop_tree()
        return self._seen.keys() != before.keys()

    @property
    def copy_op(self) -> CopyOp:
        return self.settings.copy_op or self.project.settings.copy_op or "memref.copy"

    @property
    def pipelines(self) -> list[Pipeline]:
        """Those of the RUN lines."""
        return self._file_requests.pipelines

    def is_disabled(self, rule: str) -> bool:
        return rule in self.settings.disabled_rules or rule in self.project.settings.disabled_rules

    def with_text(self, text: str | list[str]) -> "Document":
        """Another document under the same settings, as for trying out an edit."""
        return Document(text, self.settings, self.project, self.path)

    def copy(self) -> "Document":
        """It shares the strings of the lines, which may hold a model's weights."""
        return self.with_text([*self.buffer.lines])

    def op_at(self, position: Position) -> Operation:
        return op_at(self.source.chunk_at(position.line), position)

    def edit(self, span: Span | None, text: str | list[str]) -> LineChange:
        """Replace `span`, or with `None` the whole text. A list has the new text's lines."""
        lines = self.source.edit(span, text)
        self.revision += 1
        self._choices, self._file_requests = {}, FileRequests(self.source)
        return lines

    def rewritten(self, changes: Sequence[TreeChange]) -> None:
        """A rewrite changed the tree, and left the text as it was."""
        for chunk, own in groupby(changes, lambda change: chunk_of(change.block.region.op)):
            self.revision += 1
            chunk.rewritten([*own])

    def configure(self, settings: Settings, project: Project) -> None:
        self.settings, self.project, self._choices = settings, project, {}
        self.revision += 1
        if project.catalog is not self.source.catalog:
            self.read_afresh()

    def read_afresh(self) -> None:
        self.source = SourceFile(self.buffer.lines, self.project.catalog)
        self._choices = {}
        self._file_requests = FileRequests(self.source)
        self.revision += 1

    def choice(self, chunk: Chunk) -> Choice:
        """The options for a chunk."""
        if chunk not in self._choices:
            self._choices[chunk] = option_sources.choose(self._requests(chunk))
        return self._choices[chunk]

    def analysis(self, chunk: Chunk) -> Bufferization:
        return bufferization_of(chunk.root, self.choice(chunk).options)

    def analysis_of(self, op: Operation) -> Bufferization:
        return self.analysis(chunk_of(op))

    def _requests(self, chunk: Chunk) -> Iterator[Request | None]:
        if self.settings.forced_options is not None:
            yield Request(self.settings.forced_options, "command-line")
        if self.settings.file_options is not None:
            yield Request(self.settings.file_options, "chosen")
        yield from self._file_requests.for_chunk(chunk)
        if chunk.mentions(TRANSFORM_OP):
            yield option_sources.from_transform_script(chunk)
        if self.settings.options is not None:
            yield Request(self.settings.options, "setting")
        if self.project.settings.options is not None:
            yield Request(self.project.settings.options, "project-file")
