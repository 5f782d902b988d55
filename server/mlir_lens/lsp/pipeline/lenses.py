"""The lenses of a pipeline: above its RUN line, each function, each copy that a pass caused, and a dump."""

from collections.abc import Iterator

from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.pipeline.following import plan_of
from mlir_lens.lsp.server import LensServer
from mlir_lens.refactor.transform.sequences import is_entry_point, sequences_in
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.run_lines import PipelineError

# With more, the hints name the pass.
_MOST_CAUSES = 20
_FOLLOW = "followPipeline"


def pipeline_lenses(server: LensServer, opened: OpenDocument) -> Iterator[Json]:
    """A lens that needs one of our extension's views is a label elsewhere, or is left out."""
    has_views = server.client.has_views
    for position, title, command, is_label in _lenses(opened):
        if has_views or is_label or command == _FOLLOW:
            name = f"mlirLens.{command}" if has_views else f"mlir-lens.{command}" * (command == _FOLLOW)
            argument = {"uri": opened.uri, "position": opened.to_position(position)}
            yield {
                "range": opened.to_range(Span(position, position)),
                "command": {"title": title, "command": name, "arguments": [argument]},
            }


def _lenses(opened: OpenDocument) -> Iterator[tuple[Position, str, str, bool]]:
    document, overlay = opened.document, opened.overlay
    if dump := next((chunk for chunk in document.chunks[:2] if dump_header(chunk)), None):
        yield Position(dump.first_line, 0), "Timeline of passes", "showTimeline", False
    if document.settings.mlir_opt and document.settings.transform_lens:
        for sequence in (it for chunk in document.chunks for it in sequences_in(chunk) if is_entry_point(it)):
            yield name_span(sequence).start, "Preview with mlir-opt", "previewScript", False
    try:
        plan = plan_of(opened, document) if document.settings.mlir_opt else None
    except PipelineError:
        return
    if plan and plan.passes:
        top = Position(plan.pipeline.line, 0)
        if overlay and overlay.outcome and overlay.is_current:
            yield top, f"Hints show the IR after {overlay.run.summary}", "showAnalysed", True
        else:
            yield top, f"Run {plan.summary}" + " again" * bool(overlay), _FOLLOW, True
        yield top, "Timeline", "runPipeline", False
        yield top, "Choose…", "choosePipeline", False
    outcome = overlay and overlay.outcome
    if not (overlay and outcome and document.settings.cost_lens):
        return
    from mlir_lens.ide.pipeline.costs import headline_after

    for function in (it for chunk in outcome.analysed.chunks for it in functions_in(chunk)):
        origin = outcome.origin(function)
        if origin and (position := overlay.now(name_span(origin).start)):
            # A pass can make a function, such as a kernel, out of a part of another.
            name = f"@{function.symbol} " * (function.symbol != origin.symbol)
            costs = headline_after(outcome, function)
            yield position, f"{overlay.label}: {name}{costs}", "showMemoryPicture", True
            yield position, "Open that IR", "showAnalysed", False
    for op, cause in outcome.causes.items() if len(outcome.causes) <= _MOST_CAUSES else ():
        if position := overlay.now(name_span(op).start):
            yield position, f"There is no copy here before {cause.name}", "showCause", True
