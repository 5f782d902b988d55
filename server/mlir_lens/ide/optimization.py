"""The lens that offers to optimize a function, and the text that it previews."""

from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

_KIND = "refactor.rewrite.optimize"
# Each op that a function can be improved at has one of these in its text.
_SIGNS = ("outs(", "tensor.empty", "insert_slice", "tensor.pad", "tensor.concat", "memref.alloc(")


class Optimized(NamedTuple):
    """The title states the gain."""

    title: str
    edits: list[TextEdit]


def may_gain(function: Operation) -> bool:
    """A glance at the text, which reads no function."""
    chunk = chunk_of(function)
    row = chunk.reader.row_of(function)
    return any(sign in line for line in chunk.lines[row : row + function.height + 1] for sign in _SIGNS)


def optimized(document: Document, function: Operation) -> Optimized:
    """Raises Declined if there is nothing to gain, or no proof."""
    from mlir_lens.refactor.catalog import flaw_around, offers_at, tolerated_by
    from mlir_lens.refactor.gate import Gate
    from mlir_lens.rewrite.declined import Declined
    from mlir_lens.rewrite.edits import text_edits

    gate = Gate(document.copy())
    function = gate.document.op_at(name_span(function).end)
    offer = next(offers_at(gate.document, function, _KIND, flaw_around(function)), None)
    if offer is None or offer.rewrite is None:
        raise Declined(offer.reason if offer else "This function has no tensors and no buffers.")
    with gate.proving(tolerated_by(_KIND)):
        title = offer.rewrite(gate.rewriter)
    return Optimized(str(title), text_edits(gate.rewriter))
