"""The lens above each function: its allocations, copies and peak."""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.costs import written_transfers
from mlir_lens.analysis.figures import Figures, figures_of
from mlir_lens.analysis.lifetimes import Timeline, timeline_of
from mlir_lens.analysis.memory.calls import callees_of
from mlir_lens.ide.costs.amounts import summary
from mlir_lens.ide.costs.earlier_passes import as_handed_over, earlier_passes
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import survey
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.display import counted
from mlir_lens.workspace.document import Document


def functions_in(chunk: Chunk) -> Iterator[Operation]:
    """Those with a body. It reads none of them."""
    for unit in units_of(chunk.root):
        if not unit.is_read or (unit.has("FunctionOpInterface") and unit.children):
            yield unit


def functions_with_costs(document: Document) -> list[Operation]:
    """The functions that may have tensors, which are not read, or that allocate or copy memrefs."""
    found = []
    for chunk in document.chunks_in_sight:
        aliases = [name for name in chunk.reader.terms.aliases if name.startswith("!")]
        for function in functions_in(chunk):
            row = chunk.reader.row_of(function)
            lines = chunk.lines[row : row + function.height + 1]
            text = "".join(line for line in lines if "!" in line and len(line) < LONG_LINE) if aliases else ""
            if (
                any(alias in text for alias in aliases)
                or any("tensor<" in line for line in lines)
                or (any("memref<" in line for line in lines) and _allocates(function))
            ):
                found.append(function)
    return found


def _allocates(function: Operation) -> bool:
    """A callee may do it."""
    return bool(survey(function, written_transfers) or callees_of(function))


def timeline_for(document: Document, function: Operation) -> Timeline:
    return timeline_of(*as_handed_over(document, function))


def figures_for(document: Document, function: Operation) -> Figures:
    return figures_of(*as_handed_over(document, function))


def cost_headline(document: Document, function: Operation) -> str:
    text, passes = summary(figures_for(document, function)), earlier_passes(document, chunk_of(function))
    skipped = [*dict.fromkeys(passes.not_applied)]
    names = ", ".join(skipped) if len(skipped) < 3 else counted(len(skipped), "pass")
    return f"{text} · without {names}" if skipped else text
