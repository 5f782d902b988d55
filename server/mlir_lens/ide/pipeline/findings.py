"""The tool's failures, and what we find in its output, as diagnostics on the source."""

from collections.abc import Iterable, Iterator

from mlir_lens.ide.findings.collect import chunk_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.ide.findings.tool_errors import CODE as TOOL_ERROR
from mlir_lens.ide.findings.tool_errors import reports_in, tool_errors
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.pipeline.following.outcome import Outcome
from mlir_lens.pipeline.following.runs import Run
from mlir_lens.programs import Ran
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_at, name_span, span_of
from mlir_lens.text.buffer import line_length
from mlir_lens.text.positions import Span, span_on_line

FAILED = "pipeline-failed"
# The rules whose findings depend on what reaches bufferization.
AFTER_PASSES = ("buffer-copy", "bufferization-failed", "nested-bufferization-failed", "miscompile")


def failure_diagnostics(run: Run, chunk: Chunk, ran: Ran) -> list[Diagnostic]:
    """Without the errors that we report too. A crash has no place, so it gets the chunk's or the plan's."""
    reports = reports_in(ran.errors)
    errors = [report for report in reports if report.kind == "error" and report.line]
    if ran.status > 0 and errors:
        return [
            found._replace(code=FAILED, severity="warning", message=f"{ran.program}: {found.message}")
            if found.severity == "error"
            else found
            for found in tool_errors(run.source, reports)
        ]
    first = next((op for op in chunk.statements if op.name), None)
    span = name_span(first) if first and len(run.chunks) > 1 else plan_span(run)
    return [Diagnostic(span, "warning", FAILED, str(ran.failure()))]


def failure_sentence(run: Run, chunk: Chunk, ran: Ran) -> str:
    """For where there are no diagnostics to show it."""
    found = (f"Line {it.span.start.line + 1}: {it.message}" for it in failure_diagnostics(run, chunk, ran))
    return next(found, str(ran.failure()))


def plan_span(run: Run) -> Span:
    line = run.plan.pipeline.line
    return span_on_line(line, 0, line_length(run.source.buffer.lines[line]))


def outcome_diagnostics(outcome: Outcome) -> Iterator[Diagnostic]:
    for chunk, ran in outcome.failures.items():
        yield from failure_diagnostics(outcome.run, chunk, ran)
    analysed = outcome.analysed
    for found in (it for chunk in analysed.chunks for it in chunk_diagnostics(analysed, chunk)):
        op = analysed.op_at(found.span.start)
        if (
            found.code in AFTER_PASSES
            and not outcome.leaves_out(op)
            and (span := source_span(outcome, found.span))
        ):
            said = outcome.in_source_lines(found.message)
            said = outcome.about_copy(op, found.message) if found.code == "buffer-copy" else said
            places = (
                (source_span(outcome, it.span), outcome.in_source_lines(it.message)) for it in found.related
            )
            related = [Related(place, message) for place, message in places if place]
            yield found._replace(span=span, message=f"After {outcome.run.summary}: {said}", related=related)


def with_outcome(as_written: Iterable[Diagnostic], outcome: Outcome) -> list[Diagnostic]:
    """The source's own findings, with those about bufferization replaced where the passes got through."""
    failed = {chunk.first_line for chunk in outcome.failures}
    chunk_at = outcome.source.source.chunk_at
    kept = [
        it
        for it in as_written
        if it.code not in AFTER_PASSES or chunk_at(it.span.start.line).first_line in failed
    ]
    places = {it.span.start for it in kept if it.code == TOOL_ERROR}
    added = (it for it in outcome_diagnostics(outcome) if it.code != FAILED or it.span.start not in places)
    return sorted(
        [*kept, *(it for it in added if not outcome.source.is_disabled(it.code))], key=lambda it: it.span
    )


def source_item(outcome: Outcome, span: Span) -> Operand | Value | None:
    """The source's use or definition of the name at a place of the analysed IR."""
    op = outcome.analysed.op_at(span.start)
    origin, named = outcome.origin(op), name_at(op, span.start)
    if origin is None or named is None:
        return None
    item = named[0]
    if isinstance(item, Operand) and op.name == origin.name and len(op.operands) == len(origin.operands):
        return origin.operands[item.index]
    candidates = origin.operands if isinstance(item, Operand) else (*origin.results, *origin.arguments)
    return next((it for it in candidates if it.name == item.name), None)


def source_span(outcome: Outcome, span: Span) -> Span | None:
    if item := source_item(outcome, span):
        return span_of(item)
    origin = outcome.origin(outcome.analysed.op_at(span.start))
    return name_span(origin) if origin else None
