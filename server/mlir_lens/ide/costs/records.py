"""The figures of each function, as `explain --format json` gives them."""

from collections.abc import Iterator
from typing import Any

from mlir_lens.analysis.figures import figures_of
from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.costs.reasons import reason_for
from mlir_lens.ir.nodes import Operation
from mlir_lens.workspace.document import Document

Record = dict[str, Any]


def function_records(document: Document) -> Iterator[Record]:
    for chunk in document.chunks:
        for function in functions_in(chunk):
            yield function_record(document, function)


def function_record(document: Document, function: Operation) -> Record:
    """A figure that would rest on broken text is left out."""
    analysis = document.analysis_of(function)
    figures = figures_of(analysis, function)
    record: Record = {"name": function.symbol, "line": function.line + 1}
    if figures.is_broken:
        return record
    numbers = ("allocations", "copies", "copied_bytes", "live_bytes", "peak_bytes")
    record |= {name: getattr(figures, name) for name in numbers}
    record["at_least"] = [*figures.at_least]
    record["costs"] = [
        {
            "kind": cost.transfer.kind,
            "line": cost.transfer.op.line + 1,
            "bytes": cost.known_bytes,
            "message": reason_for(analysis, cost.transfer).text,
        }
        for cost in figures.costs
    ]
    return record
