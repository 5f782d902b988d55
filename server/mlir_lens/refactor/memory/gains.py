"""Offers whose titles say what they save."""

from collections.abc import Callable

from mlir_lens.analysis.figures import figures_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import show_bytes
from mlir_lens.workspace.document import Document


def with_gain(
    document: Document, function: Operation, title: str, rewrite: Callable[[Rewriter], object], key: str = ""
) -> Offer:
    def measured(rewriter: Rewriter) -> str:
        before = figures_of(document.analysis_of(function), function)
        rewrite(rewriter)
        after = figures_of(document.analysis_of(function), function)
        if "peak_bytes" in (*before.at_least, *after.at_least) or after.peak_bytes >= before.peak_bytes:
            return title
        return f"{title} (peak {show_bytes(before.peak_bytes)} → {show_bytes(after.peak_bytes)})"

    return Offer(title, measured, key=key, is_tried=True)
