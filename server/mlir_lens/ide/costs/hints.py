"""Inlay hints: what each op allocates and copies, and on request each tensor's buffer type."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.costs import Cost, costs_of, real_copies
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ide.costs.amounts import show_cost
from mlir_lens.ide.costs.earlier_passes import prepared
from mlir_lens.ide.costs.lowering import slow_copy_note
from mlir_lens.ide.costs.reasons import reason_for
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import name_span, statements_on, value_span
from mlir_lens.text.display import abridged, shortened
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings

_COPY_SIGN = " ⚠"


class Hint(NamedTuple):
    position: Position
    label: str
    tooltip: str = ""
    is_type: bool = False


def ops_starting_in(document: Document, first: int, last: int) -> Iterator[Operation]:
    """The ops that start on the lines `first` to `last`, in order. It reads no function outside them."""
    return (op for op, line in statements_on(document.chunks, first, last) if line >= first)


def inlay_hints(document: Document, span: Span) -> list[Hint]:
    settings = document.settings
    hints: list[Hint] = []
    is_broken = cache(rests_on_broken_text)
    for op in ops_starting_in(document, span.start.line, span.end.line):
        if op.has("SymbolTable") or not op.name:
            continue
        with confined(op):
            analysis = document.analysis_of(op)
            if settings.buffer_type_hints:
                hints += _type_hints(analysis, op)
            analysis, costs = _costs_at(document, op)
            costs = _shown(costs, settings)
            if costs and not is_broken(unit_of(op)):
                hints += (cost_hint(analysis, cost, name_span(op).end) for cost in costs)
        checkpoint()
    return hints


def _costs_at(document: Document, op: Operation) -> tuple[Bufferization, list[Cost]]:
    ready = prepared(document, chunk_of(op))
    twin = ready.twin(op)
    return ready.analysis, costs_of(ready.analysis, twin) if twin else []


def cost_hint(analysis: Bufferization, cost: Cost, position: Position) -> Hint:
    """Editors draw all hints alike, so a copy has a sign to stand out."""
    is_copy = cost.transfer.kind == "copy" and not cost.transfer.folds
    tooltip = [reason_for(analysis, cost.transfer).text, *filter(None, [slow_copy_note(analysis, cost)])]
    return Hint(position, cost_label(cost) + _COPY_SIGN * is_copy, abridged(" ".join(tooltip)))


def cost_label(cost: Cost) -> str:
    if cost.transfer.folds:
        return "copy folds away"
    return f"{'copy' if cost.transfer.kind == 'copy' else 'alloc'} {show_cost(cost)}"


def without_copied_allocations(costs: list[Cost]) -> list[Cost]:
    """A copy into a new buffer stands for the allocation of that buffer too. Dead allocations go."""
    costs = [cost for cost in costs if cost.transfer.kind == "copy" or not cost.transfer.folds]
    copied = {cost.transfer.subject for cost in costs if cost.transfer.kind == "copy"}
    return [cost for cost in costs if cost.transfer.kind == "copy" or cost.transfer.subject not in copied]


def _shown(costs: list[Cost], settings: Settings) -> list[Cost]:
    wanted = {"copy": settings.copy_hints, "allocation": settings.allocation_hints}
    return without_copied_allocations([it for it in costs if wanted[it.transfer.kind] and not it.is_written])


def _type_hints(analysis: Bufferization, op: Operation) -> Iterator[Hint]:
    for value in [*op.results, *op.arguments]:
        if value.name and value.is_tensor and (type_ := analysis.types.known(value)):
            yield Hint(value_span(value).end, f": {shortened(type_.text, 80)}", is_type=True)


def next_copy(document: Document, after: Position) -> Span | None:
    """The next op that copies, going on from the top after the last."""
    for first, last in ((after.line + 1, len(document.buffer.lines)), (0, after.line)):
        for op in ops_starting_in(document, first, last):
            copies = not op.has("SymbolTable") and real_copies(_costs_at(document, op)[1])
            if copies and not rests_on_broken_text(op):
                return name_span(op)
            checkpoint()
    return None
