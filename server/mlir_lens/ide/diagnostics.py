"""All the findings about a document."""

import logging
from collections.abc import Callable, Iterator

from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.ide.diagnostic import Diagnostic
from mlir_lens.ir.nodes import walk
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, problem_span
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

_Source = Callable[[Document, Chunk], Iterator[Diagnostic | None]]
_log = logging.getLogger(__name__)


def diagnose(document: Document) -> Iterator[Diagnostic | None]:
    """`None` marks a point where the caller may pause. After an edit it must start again."""
    for found in _findings(document):
        if found is None or not document.is_disabled(found.code):
            yield found


def all_diagnostics(document: Document) -> list[Diagnostic]:
    return sorted(filter(None, diagnose(document)), key=lambda found: found.span)


def _findings(document: Document) -> Iterator[Diagnostic | None]:
    for problem in document.project.problems:
        yield Diagnostic(
            span_on_line(0, 0, 0), "warning", "project-file", f"{document.project.file}: {problem}"
        )
    for chunk in document.chunks:
        yield from _confined(_problems, document, chunk)


def _confined(source: _Source, document: Document, chunk: Chunk) -> Iterator[Diagnostic | None]:
    try:
        yield from source(document, chunk)
    except Exception:
        _log.exception("%s failed on the part that starts on line %d", source.__name__, chunk.first_line + 1)


def _problems(document: Document, chunk: Chunk) -> Iterator[Diagnostic | None]:
    analysis = document.analysis(chunk)
    for op in walk(chunk.statements):
        analysis.settle(op)
        yield None
        if op.shape.problem:
            yield Diagnostic(
                problem_span(op.shape, op.line, op.regions), "error", "syntax", op.shape.problem.message
            )
        elif op.shape.mismatch:
            message = f"not analysed: this is a mistake or another release's syntax ({op.shape.mismatch})"
            yield Diagnostic(name_span(op), "information", "unfamiliar-syntax", message)
        elif refusal := refusal_of(analysis, op):
            yield Diagnostic(name_span(refusal.op), "warning", "bufferization-failed", refusal.message)
