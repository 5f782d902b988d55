"""A document as the client knows it, and conversions between its positions and ours."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lsp import records
from mlir_lens.pausing import checkpoint
from mlir_lens.text.buffer import LineChange, TextBuffer, line_length
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Encoding, Position, Span, column_to_units, units_to_column
from mlir_lens.workspace.document import Document

if TYPE_CHECKING:
    from mlir_lens.ide.pipeline.overlay import Overlay

Json = dict[str, Any]
_MOST_SEPARATE_CHANGES = 8
# An editor takes seconds over more, and then sends each back.
_MOST_SEPARATE_EDITS = 10_000

_log = logging.getLogger(__name__)


def _position_in(buffer: TextBuffer, line: int, character: int, encoding: Encoding) -> Position:
    """Places past the end of a line or of the text mean that end."""
    if line >= len(buffer.lines):
        return buffer.end
    return buffer.clamp(Position(line, units_to_column(buffer.lines[line], character, encoding)))


def _apply_within_line(lines: list[str], change: Json) -> bool:
    """A quick way for nearly all the changes of a large batch. False if this is not one of them."""
    if not change.get("range"):
        return False
    start, end, text = change["range"]["start"], change["range"]["end"], change["text"]
    row, first, last = start["line"], start["character"], end["character"]
    if row != end["line"] or row >= len(lines) or "\n" in text or "\r" in text:
        return False
    line = lines[row]
    if not (first <= last < len(line) - 2 and line.isascii()):
        return False
    lines[row] = line[:first] + text + line[last:]
    return True


class OpenDocument:
    def __init__(self, document: Document, encoding: Encoding) -> None:
        self.document = document
        self.encoding = encoding
        self.is_closed = False
        # The revision at which it was last run as a test, and where that failed.
        self.last_test: tuple[int, list[Diagnostic]] = -1, []
        # Whether an edit of ours is on its way to the client.
        self.is_being_edited = False
        # Requests wait for `ready`, which is not set for a moment while the file's project loads.
        self.awaits_project = False
        self.ready = asyncio.Event()
        self.ready.set()
        self.on_edit: list[Callable[[LineChange], None]] = []
        # What the user's own passes make of the text, and the flags of the pipeline that they chose.
        self.overlay: Overlay | None = None
        self.chosen_pipeline: str | None = None

    @property
    def uri(self) -> str:
        return self.document.uri

    def position(self, position: types.Position) -> Position:
        return _position_in(self.document.buffer, position.line, position.character, self.encoding)

    def apply(self, changes: list[Json]) -> None:
        """The client's changes, as it sent them. A batch goes to a copy of the text, and is read once."""
        if len(changes) <= _MOST_SEPARATE_CHANGES:
            for change in changes:
                self._edit(self._span_in(self.document.buffer, change), change["text"])
            return
        draft = TextBuffer([*self.document.buffer.lines])
        for change in changes:
            if not _apply_within_line(draft.lines, change):
                span = self._span_in(draft, change) or Span(Position(0, 0), draft.end)
                draft.replace(span, change["text"])
        self._edit(None, draft.lines)

    def _span_in(self, buffer: TextBuffer, change: Json) -> Span | None:
        ends = (change["range"][end] for end in ("start", "end")) if change.get("range") else ()
        found = sorted(_position_in(buffer, end["line"], end["character"], self.encoding) for end in ends)
        return Span(*found) if found else None

    def _edit(self, span: Span | None, text: str | list[str]) -> None:
        try:
            change = self.document.edit(span, text)
        except Exception:
            # The text is changed before the tree, so it is still right.
            _log.exception("Reading an edit failed; reading the whole file again")
            self.document.read_afresh()
        else:
            for listener in self.on_edit:
                listener(change)

    def span(self, range_: types.Range) -> Span:
        return Span(*sorted([self.position(range_.start), self.position(range_.end)]))

    def lines_of(self, range_: types.Range) -> tuple[int, int]:
        """The first and last line. A range that ends at the start of a later line does not include it."""
        start, end = self.span(range_)
        return start.line, max(end.line - (end.column == 0), start.line)

    def to_position(self, position: Position) -> records.Position:
        lines = self.document.buffer.lines
        line, column = position if position.line < len(lines) else self.document.buffer.end
        text = lines[line]
        return {
            "line": line,
            "character": column_to_units(text, min(column, line_length(text)), self.encoding),
        }

    def to_range(self, span: Span) -> records.Range:
        return {"start": self.to_position(span.start), "end": self.to_position(span.end)}

    def to_location(self, span: Span) -> records.Location:
        return {"uri": self.uri, "range": self.to_range(span)}

    def to_text_edits(self, edits: Iterable[TextEdit]) -> list[records.TextEdit]:
        ordered = sorted(edits, key=lambda edit: edit.span)
        if len(ordered) > _MOST_SEPARATE_EDITS:
            ordered = [self._joined(ordered)]
        return [self._to_text_edit(edit) for edit in ordered]

    def _to_text_edit(self, edit: TextEdit) -> records.TextEdit:
        checkpoint()
        return {"range": self.to_range(edit.span), "newText": edit.text}

    def _joined(self, edits: list[TextEdit]) -> TextEdit:
        pieces = [edits[0].text]
        for before, edit in pairwise(edits):
            checkpoint()
            pieces += (self.document.buffer.slice(Span(before.span.end, edit.span.start)), edit.text)
        return TextEdit(Span(edits[0].span.start, edits[-1].span.end), "".join(pieces))

    def to_workspace_edit(self, edits: Iterable[TextEdit], versioned: bool) -> records.WorkspaceEdit:
        if not versioned:
            return {"changes": {self.uri: self.to_text_edits(edits)}}
        identifier: records.VersionedDocument = {"uri": self.uri, "version": self.document.version}
        return {"documentChanges": [{"textDocument": identifier, "edits": self.to_text_edits(edits)}]}
