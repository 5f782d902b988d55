"""Keep the stack from growing in a loop.

Hoists an `alloca` out of the loops in which it piles up, so that all iterations share one buffer. It is
the hoisting of allocations, offered as the fix for that warning.

Before:

    func.func @sum(%x: f32, %out: memref<8xf32>) {
      affine.for %i = 0 to 30000 {
        %stage = $0memref.alloca() : memref<8xf32>
        linalg.fill ins(%x : f32) outs(%stage : memref<8xf32>)
        memref.copy %stage, %out : memref<8xf32> to memref<8xf32>
      }
      return
    }

After:

    func.func @sum(%x: f32, %out: memref<8xf32>) {
      %stage = memref.alloca() : memref<8xf32>
      affine.for %i = 0 to 30000 {
        linalg.fill ins(%x : f32) outs(%stage : memref<8xf32>)
        memref.copy %stage, %out : memref<8xf32> to memref<8xf32>
      }
      return
    }
"""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.loops.allocations import is_allocation
from mlir_lens.refactor import hoist_allocation
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.memory.fixes import faults_around
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if is_allocation(op) and any(it.op is op for it in faults_around(op, "alloca-in-loop")):
        yield from hoist_allocation.offers(document, op)
