"""Add restrict to a to_tensor.

One-Shot Bufferize takes a `bufferization.to_tensor` only with `restrict`, the promise that no other tensor is
made from the same memory. It is declined if another `to_tensor` of the function has that buffer too.

Before:

    func.func @first(%m: memref<4xf32>, %i: index) -> f32 {
      %t = $0bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
      %x = tensor.extract %t[%i] : tensor<4xf32>
      return %x : f32
    }

After:

    func.func @first(%m: memref<4xf32>, %i: index) -> f32 {
      %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
      %x = tensor.extract %t[%i] : tensor<4xf32>
      return %x : f32
    }
"""

from collections.abc import Iterator

from mlir_lens.analysis.memory.footprints import surely_overlap, window_of
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import UNIT, is_true
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.declined import described
from mlir_lens.workspace.document import Document


def applies_to(op: Operation) -> bool:
    return op.name == "bufferization.to_tensor" and not is_true(op.attributes.get("restrict"))


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op) or not op.results[0].uses:
        return
    buffer, evaluation = value_of(op.operands[0]), Evaluation({})
    title, window = f"Add restrict: no other tensor is made from {buffer.name}", window_of(buffer, evaluation)
    for alias in memory_of(op).sharing(buffer):
        for other in (use.op for use in alias.uses if use.op.name == op.name and use.op is not op):
            theirs = window_of(alias, evaluation)
            if theirs.root is not window.root or surely_overlap(window, theirs):
                yield Offer(title, reason=f"{described(other, True)} makes a tensor of the same memory.")
                return
    yield Offer(title, lambda rewriter: rewriter.update(op, attributes={"restrict": UNIT}))
