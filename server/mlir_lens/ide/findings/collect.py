"""All the findings about a document."""

from collections.abc import Iterator

from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ide.findings.budgets import budget_diagnostics
from mlir_lens.ide.findings.bufferization import bufferization_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.findings.lit import Expectations
from mlir_lens.ide.findings.memory import memory_diagnostics
from mlir_lens.ide.findings.miscompile import miscompile_diagnostics
from mlir_lens.ide.findings.transforms import transform_diagnostics
from mlir_lens.ide.findings.verified import (
    confined_source,
    in_document,
    shortened_diagnostic,
    verifier_diagnostics,
)
from mlir_lens.ide.lit.stale import stale_checks
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.workspace.document import Document

_LATER_SOURCES = (
    bufferization_diagnostics,
    miscompile_diagnostics,
    memory_diagnostics,
    transform_diagnostics,
    budget_diagnostics,
)
_ONLY_FOR_VALID_IR = ("miscompile",)


def diagnose(document: Document) -> Iterator[Diagnostic]:
    """For an editor, which has only `chunks_in_sight` looked at."""
    return _about(document, document.chunks_in_sight)


def all_diagnostics(document: Document) -> list[Diagnostic]:
    return sorted(_about(document, document.chunks), key=lambda found: found.span)


def _about(document: Document, chunks: list[Chunk]) -> Iterator[Diagnostic]:
    yield from in_document(document, chunks, chunk_diagnostics)
    if not document.is_disabled("stale-check"):
        yield from map(shortened_diagnostic, stale_checks(document))


def chunk_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    yield from verifier_diagnostics(document, chunk)
    expectations = Expectations(chunk)
    for source in _LATER_SOURCES:
        for found in confined_source(source, document, chunk):
            if not document.is_disabled(found.code) and _stands(document, found):
                yield shortened_diagnostic(expectations.honoured(found))


def _stands(document: Document, found: Diagnostic) -> bool:
    return found.code not in _ONLY_FOR_VALID_IR or not rests_on_broken_text(document.op_at(found.span.start))
