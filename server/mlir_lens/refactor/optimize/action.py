"""Optimize memory.

Makes every edit that saves a copy or memory in a function or a module, and that can be proved to keep what it
computes; see [optimize](optimize.md). On tensors the plain action edits your own text. A second one goes on
to bufferize and to free each buffer, as `mlir-lens optimize` does. On memrefs it frees and hoists.

Before:

    $0func.func @twice(%x: tensor<64xf32>) -> tensor<64xf32> {
      %first = tensor.empty() : tensor<64xf32>
      %second = tensor.empty() : tensor<64xf32>
      %once = linalg.exp ins(%x : tensor<64xf32>) outs(%first : tensor<64xf32>) -> tensor<64xf32>
      %again = linalg.exp ins(%once : tensor<64xf32>) outs(%second : tensor<64xf32>) -> tensor<64xf32>
      return %again : tensor<64xf32>
    }

After:

    func.func @twice(%x: tensor<64xf32>) -> tensor<64xf32> {
      %first = tensor.empty() : tensor<64xf32>
      %once = linalg.exp ins(%x : tensor<64xf32>) outs(%first : tensor<64xf32>) -> tensor<64xf32>
      %again = linalg.exp ins(%once : tensor<64xf32>) outs(%once : tensor<64xf32>) -> tensor<64xf32>
      return %again : tensor<64xf32>
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.bufferization import has_tensor_semantics, units_of
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.signatures.callers import is_module
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.bufferize import action as bufferization
from mlir_lens.refactor.gate import Gate, require_valid
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.workspace.document import Document

TITLE = "Optimize memory"
TOLERATES = bufferization.TOLERATES
applies_to = bufferization.applies_to


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op) or not op.children:
        return
    if any(map(has_tensor_semantics, op.walk())):
        yield Offer(TITLE, partial(_rewrite, document, op, TITLE, True), is_tried=True)
        title = f"{TITLE}, bufferize and free"
        yield Offer(title, partial(_rewrite, document, op, title, False), key="memrefs")
    elif any(is_memref(result) for inner in op.walk() for result in inner.results):
        yield Offer(TITLE, partial(_rewrite, document, op, TITLE, False), is_tried=True)


def _rewrite(document: Document, op: Operation, title: str, on_tensors: bool, rewriter: Rewriter) -> str:
    from mlir_lens.refactor.optimize.program import Request, optimize
    from mlir_lens.refactor.optimize.report import gain_of

    def bufferize() -> None:
        for offer in bufferization.offers(document, op):
            assert offer.rewrite
            offer.rewrite(rewriter)

    mark = rewriter.mark
    require_valid(units_of(op) if is_module(op) else (), chunk_of(op))
    report = optimize(Gate(document, rewriter), op, Request(on_tensors), bufferize)
    gain = gain_of(report, on_tensors)
    if rewriter.mark == mark or (on_tensors and not gain):
        raise Declined("No edit that can be proved safe saves a copy or memory here.")
    return f"{title} ({gain})" if gain else title
