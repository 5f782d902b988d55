"""All the findings about a document."""

from collections.abc import Iterator

from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.ide.diagnostic import Diagnostic
from mlir_lens.ir.nodes import walk
from mlir_lens.syntax.layout import name_span, problem_span
from mlir_lens.workspace.document import Document


def diagnose(document: Document) -> Iterator[Diagnostic]:
    for chunk in document.chunks:
        analysis = document.analysis(chunk)
        for op in walk(chunk.statements):
            analysis.settle(op)
            if op.shape.problem:
                yield Diagnostic(
                    problem_span(op.shape, op.line, op.regions), "error", "syntax", op.shape.problem.message
                )
            elif refusal := refusal_of(analysis, op):
                yield Diagnostic(name_span(refusal.op), "warning", "bufferization-failed", refusal.message)
