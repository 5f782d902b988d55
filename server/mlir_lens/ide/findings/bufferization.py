"""A hint for each copy, and a finding where the pass would refuse."""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import Bufferization, units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.costs import Cost, costs_of, real_copies
from mlir_lens.analysis.refusals import refusals_at
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ide.costs.amounts import show_cost
from mlir_lens.ide.costs.earlier_passes import as_handed_over, earlier_passes
from mlir_lens.ide.costs.reasons import reason_for
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related, Severity
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span, span_of
from mlir_lens.text.buffer import line_length
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document


def bufferization_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    analysis, choice = document.analysis(chunk), document.choice(chunk)
    for request, message in choice.rejected:
        line = request.line or 0
        if document.source.chunk_at(line) is chunk:
            span = span_on_line(line, 0, line_length(document.buffer.lines[line]))
            text = f"{message}; the options of {request.description} are not used"
            yield Diagnostic(span, "warning", "bad-option", text)
    severity: Severity = "information" if choice.request.origin == "default" else "warning"
    module = chunk.module
    # A pass that we do not have may well remove the cause of a refusal.
    is_as_handed_over = not earlier_passes(document, chunk).not_applied
    for unit in units_of(module):
        # With function boundaries on, the pass analyses only the module's own functions.
        in_reach = not analysis.options.bufferize_function_boundaries or unit.parent is module
        with confined(unit):
            if rests_on_broken_text(unit):
                continue
            later, twin = as_handed_over(document, unit)
            for refusal in _distinct(later.survey(twin, refusals_at)) if is_as_handed_over else ():
                yield _refusal_diagnostic(refusal, severity if in_reach else "information", in_reach)
            for cost in real_copies(later.survey(twin, costs_of)):
                yield _copy_diagnostic(later, cost)
                checkpoint()


def _distinct(refusals: list[Refusal]) -> list[Refusal]:
    return [*{(refusal.op, refusal.message): refusal for refusal in refusals}.values()]


def _refusal_diagnostic(refusal: Refusal, severity: Severity, in_reach: bool) -> Diagnostic:
    span = span_of(refusal.operand) if refusal.operand else name_span(refusal.op)
    if in_reach:
        return Diagnostic(
            span, severity, "bufferization-failed", f"One-Shot Bufferize would stop here: {refusal.message}"
        )
    message = f"One-Shot Bufferize would stop here if run on this nested module: {refusal.message}"
    return Diagnostic(span, severity, "nested-bufferization-failed", message)


def _copy_diagnostic(analysis: Bufferization, cost: Cost) -> Diagnostic:
    transfer = cost.transfer
    reason = reason_for(analysis, transfer)
    related = [Related(span_of(place), caption) for place, caption in reason.places]
    if reason.has_deeper_root and reason.root.place:
        related.append(Related(span_of(reason.root.place), "the root cause"))
    span = span_of(transfer.out_of_place or transfer.subject)
    return Diagnostic(span, "hint", "buffer-copy", f"Copy of {show_cost(cost)}: {reason.text}", related)
