"""Formats some lines of a document, and says which parts it has to leave as they are."""

from typing import NamedTuple

from mlir_lens.ide.formatting.indentation import Indenter, Style
from mlir_lens.ide.formatting.spacing import spacing_edits
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.lexical import OTHER_LANGUAGE
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


class Formatted(NamedTuple):
    """`declined` is a sentence about the first part that was left out, if any was."""

    edits: list[TextEdit]
    declined: str


def format_lines(document: Document, style: Style, first: int, last: int) -> Formatted:
    edits, declined = [], ""
    for chunk in document.chunks:
        rows = range(max(first - chunk.first_line, 0), min(last + 1 - chunk.first_line, len(chunk.lines)))
        if not rows:
            continue
        if obstacle := _obstacle(chunk):
            part = f"The part from line {chunk.first_line + 1}" if document.chunks[1:] else "The file"
            declined = declined or f"{part} was not formatted, because {obstacle}."
        else:
            edits += Indenter(chunk, style, rows, document.source.splitting).edits()
            edits += spacing_edits(chunk, rows)
    return Formatted(sorted(edits, key=lambda edit: edit.span), declined)


def _obstacle(chunk: Chunk) -> str | None:
    for row, line in enumerate(chunk.lines):
        if line.startswith("//---") and OTHER_LANGUAGE.fullmatch(line.strip()):
            return f"what follows line {chunk.first_line + row + 1} is not MLIR"
    # Where braces do not match, the indentation is the only record of what was meant.
    for fault in chunk.brace_faults:
        return f"its braces do not match (line {chunk.first_line + fault.row + 1}: {fault.message})"
    return None
