"""The figures of each function, as `explain --format json` gives them."""

from collections.abc import Iterator
from typing import Any

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost
from mlir_lens.analysis.lifetimes import timeline_of
from mlir_lens.ide.costs.earlier_passes import as_handed_over, earlier_passes
from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.costs.lowering import notes_on
from mlir_lens.ide.costs.reasons import reason_for
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.workspace.document import Document

Record = dict[str, Any]


def function_records(document: Document) -> Iterator[Record]:
    for chunk in document.chunks:
        for function in functions_in(chunk):
            yield function_record(document, function)


def function_record(document: Document, function: Operation) -> Record:
    """A figure that would rest on broken text is left out."""
    skipped = earlier_passes(document, chunk_of(function)).not_applied
    analysis, function = as_handed_over(document, function)
    timeline = timeline_of(analysis, function)
    figures = timeline.figures
    record: Record = {"name": function.symbol, "line": function.line + 1}
    if figures.is_broken:
        return record
    numbers = ("allocations", "copies", "copied_bytes", "live_bytes", "peak_bytes")
    record |= {name: getattr(figures, name) for name in numbers}
    record["at_least"] = [*figures.at_least]
    record |= {"passes_not_applied": [*skipped]} if skipped else {}
    record["costs"] = [_cost_record(analysis, cost) for cost in figures.costs]
    record["live_at_peak"] = [
        {"value": it.name, "line": it.op.line + 1, "last_use_line": it.last_use.line + 1}
        | _bytes(it.size.bytes)
        for it in timeline.live_at_peak
    ]
    record["notes"] = [
        {"kind": note.kind, "line": note.op.line + 1, "message": note.message}
        for note in notes_on(analysis, function, figures)
    ]
    return record


def _bytes(amount: int | None) -> Record:
    return {} if amount is None else {"bytes": amount}


def _cost_record(analysis: Bufferization, cost: Cost) -> Record:
    """`bytes` is the size times how often a copy runs, and is left out where the size is not known."""
    reason, is_copy = reason_for(analysis, cost.transfer), cost.transfer.kind == "copy"
    size = cost.size.bytes and cost.size.bytes * (cost.repetition.times if is_copy else 1)
    record = {
        "kind": cost.transfer.kind,
        "line": cost.transfer.op.line + 1,
        **_bytes(size),
        "message": reason.text,
    }
    return record | ({"fix": reason.root.fix} if reason.root.fix else {})
