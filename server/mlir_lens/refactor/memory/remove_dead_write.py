"""Remove a write that nothing reads.

Removes a fill, store or copy whose data is overwritten or freed before anything reads it.

Before:

    func.func @replace(%a: memref<8xf32>, %b: memref<8xf32>, %zero: f32) {
      $0linalg.fill ins(%zero : f32) outs(%b : memref<8xf32>)
      memref.copy %a, %b : memref<8xf32> to memref<8xf32>
      return
    }

After:

    func.func @replace(%a: memref<8xf32>, %b: memref<8xf32>, %zero: f32) {
      memref.copy %a, %b : memref<8xf32> to memref<8xf32>
      return
    }
"""

from collections.abc import Iterator

from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.memory.fixes import faults_around
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if any(map(is_memref, op.operands)) and any(it.op is op for it in faults_around(op, "dead-write")):
        yield Offer(f"Remove this {op.name}, whose data nothing reads", lambda rewriter: rewriter.erase(op))
