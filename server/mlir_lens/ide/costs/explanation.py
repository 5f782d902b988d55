"""A function's costs for a person to read: by cause, largest first, and line by line."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization, units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.costs import Cost, costs_of
from mlir_lens.analysis.figures import measurement_of
from mlir_lens.analysis.lifetimes import Timeline, timeline_of
from mlir_lens.analysis.memory.levels import gap_causes
from mlir_lens.ide.costs.amounts import headline
from mlir_lens.ide.costs.earlier_passes import as_handed_over, earlier_passes
from mlir_lens.ide.costs.hints import without_copied_allocations
from mlir_lens.ide.costs.lowering import Note, notes_on
from mlir_lens.ide.costs.reasons import Reason, Root, reason_for
from mlir_lens.ide.source_locations import named_places
from mlir_lens.interfaces.functions import has_body
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import survey
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

_REMEDIES = {
    "pipeline": "-buffer-deallocation-pipeline frees at the end of each block: add "
    "-optimize-allocation-liveness, or use `mlir-lens bufferize --dealloc`",
    "late": "buffers are freed late: -optimize-allocation-liveness or `mlir-lens bufferize --dealloc` "
    "moves the deallocs up",
    "leak": "buffers are never freed: `mlir-lens bufferize --dealloc` inserts deallocs",
    "stack": "the stack is given back only at the end: a memref.alloca_scope ends it earlier",
    "clone": "deallocation clones a result that is an argument or a global: -drop-equivalent-buffer-results "
    "or dropEquivalentResults removes such a result",
}


class Explained(NamedTuple):
    cost: Cost
    reason: Reason


class CauseGroup(NamedTuple):
    """Copies with one root cause, or allocations that out-of-place operands need."""

    root: Root
    costs: list[Cost]


class FunctionReport(NamedTuple):
    """`remedies` say why more is held than is needed, and what closes the gap."""

    function: Operation
    headline: str
    entries: list[Explained]
    copy_causes: list[CauseGroup]
    allocation_causes: list[CauseGroup]
    timeline: Timeline
    remedies: list[str]
    notes: list[Note]


def explain_chunk(document: Document, chunk: Chunk) -> Iterator[FunctionReport]:
    """A report for each function that has tensors, or that allocates or copies memrefs."""
    for unit in units_of(chunk.root):
        with confined(unit):
            yield from _report(*as_handed_over(document, unit)) if has_body(unit) else ()


def about_earlier_passes(document: Document, chunk: Chunk) -> Iterator[str]:
    applied, not_applied = earlier_passes(document, chunk)
    if applied:
        yield f"after {', '.join(applied)}, as in the RUN line"
    if not_applied:
        yield (
            f"not applied, though the RUN line runs them first: {', '.join(dict.fromkeys(not_applied))}; "
            "--opt (tools.mlirOpt in an editor) has your mlir-opt run them"
        )


def _report(analysis: Bufferization, unit: Operation) -> Iterator[FunctionReport]:
    costs, timeline = survey(unit, costs_of, analysis), timeline_of(analysis, unit)
    figures = timeline.figures
    if not (costs or figures.peak_bytes or any(argument.is_tensor for argument in unit.arguments)):
        return
    if figures.is_broken:
        yield FunctionReport(unit, headline(timeline), [], [], [], timeline, [], [])
        return
    entries = [Explained(it, reason_for(analysis, it.transfer)) for it in without_copied_allocations(costs)]
    copies = [e for e in entries if e.cost.transfer.kind == "copy" and not e.cost.transfer.folds]
    allocations = [e for e in entries if e.cost.transfer.kind != "copy" and e.cost.transfer.out_of_place]
    measured = measurement_of(analysis, unit)
    causes = (
        gap_causes(measured.trace, measured.lives, measured.held)
        if figures.live_bytes < figures.peak_bytes
        else ()
    )
    remedies, notes = [_REMEDIES[cause] for cause in causes], [*notes_on(analysis, unit, figures)]
    yield FunctionReport(
        unit,
        headline(timeline),
        entries,
        _by_cause(copies),
        _by_cause(allocations),
        timeline,
        remedies,
        notes,
    )


def _by_cause(entries: list[Explained]) -> list[CauseGroup]:
    groups: dict[Hashable, CauseGroup] = {}
    for cost, reason in entries:
        groups.setdefault(reason.root.key, CauseGroup(reason.root, [])).costs.append(cost)
    return sorted(groups.values(), key=lambda group: -sum(cost.known_bytes for cost in group.costs))


def by_location(document: Document, costs: list[Cost]) -> list[tuple[str, list[Cost]]]:
    """By the innermost file and line that the `loc` of the op, or else of one around it, names."""
    groups: dict[str, list[Cost]] = {}
    for cost in costs:
        around = (
            op for op in (cost.transfer.op, *cost.transfer.op.ancestors()) if not op.has("IsolatedFromAbove")
        )
        places = (_location(document, op) for op in around)
        groups.setdefault(next(filter(None, places), "no location"), []).append(cost)
    return sorted(groups.items(), key=lambda group: -sum(cost.known_bytes for cost in group[1]))


def _location(document: Document, op: Operation) -> str | None:
    start, end = op.span
    after_regions = max([start, *(region.span.end for region in op.regions)])
    tail = Span(after_regions if after_regions.line == end.line else Position(end.line, 0), end)
    return next(
        (f"{name}:{place.start.line + 1}" for name, place in named_places(document, tail, set())), None
    )
