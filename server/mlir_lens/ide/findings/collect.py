"""All the findings about a document."""

import logging
from collections.abc import Callable, Iterator

from mlir_lens.analysis.one_shot.decisions import unit_of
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
_ONLY_FOR_VALID_IR = ("bufferization-failed", "nested-bufferization-failed", "miscompile")

_log = logging.getLogger(__name__)


def diagnose(document: Document) -> Iterator[Diagnostic]:
    if looks_like_bytecode(document.buffer.lines[0]):
        yield Diagnostic(span_on_line(0, 0, 4), "warning", "bytecode", BYTECODE_MESSAGE)
        return
    for problem in () if document.is_disabled("project-file") else document.project.problems:
        message = f"{document.project.file}: {problem}"
        yield Diagnostic(span_on_line(0, 0, 0), "warning", "project-file", message)
    for chunk in document.chunks:
        yield from chunk_diagnostics(document, chunk)


def all_diagnostics(document: Document) -> list[Diagnostic]:
    return sorted(diagnose(document), key=lambda found: found.span)


def chunk_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    for found in _chunk_findings(document, chunk):
        if not document.is_disabled(found.code):
            yield _abridged(found)


def _abridged(found: Diagnostic) -> Diagnostic:
    related = [place._replace(message=abridged(place.message)) for place in found.related]
    return found._replace(message=abridged(found.message), related=related)


def _chunk_findings(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    verified = [*_confined(error_diagnostics, document, chunk)]
    expectations = Expectations(chunk)
    yield from expectations.honoured_errors([*within_split_files(chunk, verified)])
    invalid = {unit_of(document.op_at(found.span.start)) for found in verified if found.severity == "error"}
    for source in (
        bufferization_diagnostics,
        miscompile_diagnostics,
        memory_diagnostics,
        transform_diagnostics,
        budget_diagnostics,
    ):
        for found in _confined(source, document, chunk):
            if (
                found.code not in _ONLY_FOR_VALID_IR
                or unit_of(document.op_at(found.span.start)) not in invalid
            ):
                yield expectations.honoured(found)


def _confined(source: _Source, document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    try:
        yield from source(document, chunk)
    except Exception:
        _log.exception("%s failed on the part that starts on line %d", source.__name__, chunk.first_line + 1)
