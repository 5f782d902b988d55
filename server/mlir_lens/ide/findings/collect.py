"""All the findings about a document."""

import logging
from collections.abc import Callable, Iterator

from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ide.findings.budgets import budget_diagnostics
from mlir_lens.ide.findings.bufferization import bufferization_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.findings.errors import error_diagnostics
from mlir_lens.ide.findings.lit import Expectations, within_split_files
from mlir_lens.ide.findings.memory import memory_diagnostics
from mlir_lens.ide.findings.miscompile import miscompile_diagnostics
from mlir_lens.ide.findings.transforms import transform_diagnostics
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.display import abridged
from mlir_lens.text.files import BYTECODE_MESSAGE, looks_like_bytecode
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

_Source = Callable[[Document, Chunk], Iterator[Diagnostic]]
_LATER_SOURCES = (
    bufferization_diagnostics,
    miscompile_diagnostics,
    memory_diagnostics,
    transform_diagnostics,
    budget_diagnostics,
)
_ONLY_FOR_VALID_IR = ("miscompile",)

_log = logging.getLogger(__name__)


def diagnose(document: Document) -> Iterator[Diagnostic]:
    """For an editor, which has only `chunks_in_sight` looked at."""
    return _in_document(document, document.chunks_in_sight, chunk_diagnostics)


def verifier_findings(document: Document) -> Iterator[Diagnostic]:
    """The part of `diagnose` that takes least time."""
    return _in_document(document, document.chunks_in_sight, _verifier_diagnostics)


def _in_document(document: Document, chunks: list[Chunk], source: _Source) -> Iterator[Diagnostic]:
    if looks_like_bytecode(document.buffer.lines[0]):
        yield Diagnostic(span_on_line(0, 0, 4), "warning", "bytecode", BYTECODE_MESSAGE)
        return
    for problem in () if document.is_disabled("project-file") else document.project.problems:
        message = f"{document.project.file}: {problem}"
        yield Diagnostic(span_on_line(0, 0, 0), "warning", "project-file", message)
    for chunk in chunks:
        yield from source(document, chunk)


def all_diagnostics(document: Document) -> list[Diagnostic]:
    return sorted(_in_document(document, document.chunks, chunk_diagnostics), key=lambda found: found.span)


def chunk_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    yield from _verifier_diagnostics(document, chunk)
    expectations = Expectations(chunk)
    for source in _LATER_SOURCES:
        for found in _confined(source, document, chunk):
            if not document.is_disabled(found.code) and _stands(document, found):
                yield _abridged(expectations.honoured(found))


def _verifier_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    verified = [*_confined(error_diagnostics, document, chunk)]
    if chunk.mentions("//--- "):
        verified = [*within_split_files(chunk, verified)]
    if chunk.mentions("expected-"):
        verified = [*Expectations(chunk).honoured_errors(verified)]
    return (_abridged(found) for found in verified if not document.is_disabled(found.code))


def _stands(document: Document, found: Diagnostic) -> bool:
    return found.code not in _ONLY_FOR_VALID_IR or not rests_on_broken_text(document.op_at(found.span.start))


def _abridged(found: Diagnostic) -> Diagnostic:
    related = [place._replace(message=abridged(place.message)) for place in found.related]
    return found._replace(message=abridged(found.message), related=related)


def _confined(source: _Source, document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    try:
        yield from source(document, chunk)
    except Exception:
        _log.exception("%s failed on the part that starts on line %d", source.__name__, chunk.first_line + 1)
