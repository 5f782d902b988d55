"""Give an op its own destination.

Where several ops write into one `tensor.empty` or `linalg.fill`, or one is made long before it is used, this
gives the op a new one just in front of it. The writers of a `tensor.empty` all get theirs at once. CSE merges
equal `tensor.empty` ops again, so a second form uses `bufferization.alloc_tensor`. That is the only form if a
RUN line has a CSE before it bufferizes.

Before:

    func.func @both(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
      %shared = tensor.empty() : tensor<8xf32>
      %exp = linalg.exp ins(%x : tensor<8xf32>) outs(%shared : tensor<8xf32>) -> tensor<8xf32>
      %log = $0linalg.log ins(%x : tensor<8xf32>) outs(%shared : tensor<8xf32>) -> tensor<8xf32>
      return %exp, %log : tensor<8xf32>, tensor<8xf32>
    }

After:

    func.func @both(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
      %shared = tensor.empty() : tensor<8xf32>
      %exp = linalg.exp ins(%x : tensor<8xf32>) outs(%shared : tensor<8xf32>) -> tensor<8xf32>
      %log_empty = tensor.empty() : tensor<8xf32>
      %log = linalg.log ins(%x : tensor<8xf32>) outs(%log_empty : tensor<8xf32>) -> tensor<8xf32>
      return %exp, %log : tensor<8xf32>, tensor<8xf32>
    }
"""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.optimize.chains import is_blank
from mlir_lens.passes.optimize.destinations import Destinations
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.optimize.single_fixes import is_in_function, offer_of
from mlir_lens.refactor.optimize.tensors import runs_cse_first
from mlir_lens.workspace.document import Document


def applies_to(op: Operation) -> bool:
    given = (use.value for use in op.operands if use.value and use.value.op.parsed.understood)
    return op.parsed.understood and any(is_blank(it) or it.op.name == "linalg.fill" for it in given)


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op) or not is_in_function(op):
        return
    facts, is_merged = document.analysis_of(op).facts, runs_cse_first(document)
    plain, lasting = Destinations(facts), Destinations(facts, survives_cse=True)
    for number, use in enumerate(plain.replaceable(op)):
        suffix = f"-{number}" if number else ""
        if found := (lasting if is_merged else plain).own_for_all(use):
            yield offer_of(document, found, suffix)
            if not is_merged and (found := lasting.own_for_all(use)):
                yield offer_of(document, found, f"allocTensor{suffix}")
