"""The findings that take least time, and what all sources of findings share."""

import logging
from collections.abc import Callable, Iterator

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.findings.errors import error_diagnostics
from mlir_lens.ide.findings.lit import Expectations, within_split_files
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.display import abridged
from mlir_lens.text.files import BYTECODE_MESSAGE, looks_like_bytecode
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

Source = Callable[[Document, Chunk], Iterator[Diagnostic]]

_log = logging.getLogger(__name__)


def verifier_findings(document: Document) -> Iterator[Diagnostic]:
    """The part of `diagnose` that takes least time."""
    return in_document(document, document.chunks_in_sight, verifier_diagnostics)


def in_document(document: Document, chunks: list[Chunk], source: Source) -> Iterator[Diagnostic]:
    if looks_like_bytecode(document.buffer.lines[0]):
        yield Diagnostic(span_on_line(0, 0, 4), "warning", "bytecode", BYTECODE_MESSAGE)
        return
    for problem in () if document.is_disabled("project-file") else document.project.problems:
        message = f"{document.project.file}: {problem}"
        yield Diagnostic(span_on_line(0, 0, 0), "warning", "project-file", message)
    for chunk in chunks:
        yield from source(document, chunk)


def verifier_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    verified = [*confined_source(error_diagnostics, document, chunk)]
    if chunk.mentions("//--- "):
        verified = [*within_split_files(chunk, verified)]
    if chunk.mentions("expected-"):
        verified = [*Expectations(chunk).honoured_errors(verified)]
    return (shortened_diagnostic(found) for found in verified if not document.is_disabled(found.code))


def shortened_diagnostic(found: Diagnostic) -> Diagnostic:
    related = [place._replace(message=abridged(place.message)) for place in found.related]
    return found._replace(message=abridged(found.message), related=related)


def confined_source(source: Source, document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    try:
        yield from source(document, chunk)
    except Exception:
        _log.exception("%s failed on the part that starts on line %d", source.__name__, chunk.first_line + 1)
