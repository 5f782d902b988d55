"""The lens above each function: its allocations, copies and peak."""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.costs import costs_of
from mlir_lens.analysis.lifetimes import timeline_of
from mlir_lens.analysis.steps import Steps
from mlir_lens.ide.amounts import headline
from mlir_lens.ir.nodes import Operation
from mlir_lens.workspace.document import Document


def tensor_functions(document: Document) -> Iterator[Operation]:
    """The functions with a body that may have tensors. It reads none of them."""
    for chunk in document.chunks:
        uses_aliases = any(name.startswith("!") for name in chunk.reader.terms.aliases)
        for unit in units_of(chunk.root):
            if not unit.is_read or (unit.has("FunctionOpInterface") and unit.regions):
                row = chunk.reader.row_of(unit)
                if uses_aliases or any(
                    "tensor<" in line for line in chunk.lines[row : row + unit.height + 1]
                ):
                    yield unit


def cost_headline(document: Document, function: Operation) -> Steps[str]:
    analysis = document.analysis_of(function)
    costs = yield from analysis.survey(function, costs_of)
    return headline(costs, (yield from timeline_of(analysis, function)))
