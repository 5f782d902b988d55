"""A document as the client knows it, and conversions between its positions and ours.

Answers are plain JSON: building lsprotocol objects only to take them apart again is slow.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from mlir_lens.text.buffer import line_length
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Encoding, Position, Span, column_to_units, units_to_column
from mlir_lens.workspace.document import Document

if TYPE_CHECKING:
    from mlir_lens.ide.pipeline.overlay import Overlay

Json = dict[str, Any]


class OpenDocument:
    def __init__(self, document: Document, encoding: Encoding) -> None:
        self.document = document
        self.encoding = encoding
        self.is_closed = False
        # What the user's own passes make of the text, and the flags of the pipeline that they chose.
        self.overlay: Overlay | None = None
        self.chosen_pipeline: str | None = None

    @property
    def uri(self) -> str:
        return self.document.uri

    def position(self, position: types.Position) -> Position:
        """Places past the end of a line or of the text mean that end."""
        buffer = self.document.buffer
        if position.line >= len(buffer.lines):
            return buffer.end
        column = units_to_column(buffer.lines[position.line], position.character, self.encoding)
        return buffer.clamp(Position(position.line, column))

    def span(self, range_: types.Range) -> Span:
        return Span(*sorted([self.position(range_.start), self.position(range_.end)]))

    def lines_of(self, range_: types.Range) -> tuple[int, int]:
        """The first and last line. A range that ends at the start of a later line does not include it."""
        start, end = self.span(range_)
        return start.line, max(end.line - (end.column == 0), start.line)

    def to_position(self, position: Position) -> Json:
        lines = self.document.buffer.lines
        line, column = position if position.line < len(lines) else self.document.buffer.end
        text = lines[line]
        return {
            "line": line,
            "character": column_to_units(text, min(column, line_length(text)), self.encoding),
        }

    def to_range(self, span: Span) -> Json:
        return {"start": self.to_position(span.start), "end": self.to_position(span.end)}

    def to_location(self, span: Span) -> Json:
        return {"uri": self.uri, "range": self.to_range(span)}

    def to_text_edits(self, edits: Iterable[TextEdit]) -> list[Json]:
        ordered = sorted(edits, key=lambda edit: edit.span)
        return [{"range": self.to_range(span), "newText": text} for span, text in ordered]

    def to_workspace_edit(self, edits: Iterable[TextEdit], versioned: bool) -> Json:
        if not versioned:
            return {"changes": {self.uri: self.to_text_edits(edits)}}
        identifier = {"uri": self.uri, "version": self.document.version}
        return {"documentChanges": [{"textDocument": identifier, "edits": self.to_text_edits(edits)}]}
