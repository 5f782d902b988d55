"""Turns one improvement into an offer that states its gain."""

from functools import partial

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.optimize.improvement import Improvement
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.optimize.tensors import expense_of, make
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import counted, show_bytes
from mlir_lens.workspace.document import Document


def is_in_function(op: Operation) -> bool:
    """Gains are measured by function."""
    return unit_of(op).has("FunctionOpInterface")


def offer_of(document: Document, found: Improvement, key: str = "") -> Offer:
    size = found.size
    amount = " × ".join(
        [*size.factors, show_bytes(size.amount) if size.in_bytes else counted(size.amount, "element")]
    )
    title = f"{found.title} ({found.gain.format(amount)})"
    return Offer(title, partial(_rewrite, document, found), key=key, is_tried=True)


def _rewrite(document: Document, found: Improvement, rewriter: Rewriter) -> None:
    function, analysis = unit_of(found.op), document.analysis_of(found.op)
    before = expense_of(analysis, function)
    make(rewriter, [found])
    if not expense_of(analysis, function).is_no_worse_than(before):
        raise Declined("That would cost more than it saves.")
