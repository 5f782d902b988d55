"""Warnings where a transform script would stop. They are found without making its edits."""

from collections.abc import Iterator

from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.transform.sequences import sequences_in
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, operand_span
from mlir_lens.workspace.document import Document


def transform_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    for sequence in sequences_in(chunk):
        from mlir_lens.refactor.transform.interpreter import Interpreter

        interpreter = Interpreter(chunk.module)
        for stop in interpreter.steps(sequence):
            if stop is None or not stop.rule:
                checkpoint()
                continue
            use = stop.operand
            consumer = interpreter.consumed.get(use.value) if use and use.value else None
            related = [Related(operand_span(consumer), "consumed here")] if consumer else []
            span = operand_span(use) if use else name_span(stop.op)
            yield Diagnostic(span, "warning", stop.rule, stop.message, related)
