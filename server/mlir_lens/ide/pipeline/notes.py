"""One error that names the cause, in place of one on each line of a dump that cannot be read."""

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.pipeline.dumps.reading import dumps_in
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.dump_headers import dump_header, unreadable_form
from mlir_lens.text.buffer import line_length
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

_DECORATED = (
    "this is a log with timestamps or colours on its lines; `mlir-lens passes` and the timeline can read it"
)


def instead_of_errors(document: Document, chunk: Chunk) -> list[Diagnostic] | None:
    """For a chunk that has errors. A flag spoils every dump of a log, and is named at the first."""
    first = next((it for it in document.chunks[:2] if dump_header(it)), chunk)
    if cause := unreadable_form(first.lines):
        if chunk is not first:
            return []
        line, message = first.first_line, f"this IR {cause}"
    elif not dump_header(first) and chunk.mentions("IR Dump ") and (dumps := dumps_in(chunk.lines)):
        line, message = chunk.first_line + dumps[0].line, _DECORATED
    else:
        return None
    return [
        Diagnostic(
            span_on_line(line, 0, line_length(document.buffer.lines[line])), "error", "syntax", message
        )
    ]
