"""Hoist an allocation out of a loop.

Moves an allocation in front of the outermost loop that it can safely leave, and its `dealloc` behind that
loop, so that all iterations share one buffer. It passes through `scf.if` and the like, and takes along the
constants and pure ops that give its sizes. On a loop, it hoists every allocation that can leave that loop.
It never leaves a parallel loop, and is declined if the size varies, if the buffer outlives its iteration,
is stored or is given to an op that we cannot see into, or if anything but a plain `dealloc` may free it. An
`alloca` leaves a condition, or a loop that may not run, only if it has at most 4 KiB. A heap buffer that
leaves one is freed behind it, unless the file frees nothing at all.

Before:

    func.func @blur(%image: memref<8x64xf32>, %zero: f32) {
      affine.for %row = 0 to 8 {
        // One row at a time.
        %line = $0memref.alloc() : memref<64xf32>
        linalg.fill ins(%zero : f32) outs(%line : memref<64xf32>)
        %first = affine.load %line[0] : memref<64xf32>
        affine.store %first, %image[%row, 0] : memref<8x64xf32>
        memref.dealloc %line : memref<64xf32>
      }
      return
    }

After:

    func.func @blur(%image: memref<8x64xf32>, %zero: f32) {
      // One row at a time.
      %line = memref.alloc() : memref<64xf32>
      affine.for %row = 0 to 8 {
        linalg.fill ins(%zero : f32) outs(%line : memref<64xf32>)
        %first = affine.load %line[0] : memref<64xf32>
        affine.store %first, %image[%row, 0] : memref<8x64xf32>
      }
      memref.dealloc %line : memref<64xf32>
      return
    }
"""

from collections.abc import Iterator, Sequence
from functools import partial

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.loops.allocations import (
    allocations_in,
    hoist,
    is_allocation,
    is_branching,
    is_loop,
    ops_around,
    plan_hoists,
)
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.declined import described
from mlir_lens.workspace.document import Document


def applies_to(op: Operation) -> bool:
    if is_allocation(op):
        return any(map(is_loop, ops_around(op))) or is_branching(op.block.region.op)
    return is_loop(op) and any(map(is_allocation, op.walk()))


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if applies_to(op):
        yield _offer([op], None) if is_allocation(op) else _offer(allocations_in(op), op)


def _offer(allocations: Sequence[Operation], loop: Operation | None) -> Offer:
    hoists, reasons = plan_hoists(allocations, loop)
    moved = [it.allocation for it in hoists] or allocations
    what = moved[0].results[0].name or "the buffer" if len(moved) == 1 else f"{len(moved)} allocations"
    if not hoists:
        return Offer(f"Hoist {what}", reason=reasons[0])
    target = hoists[0].target
    where = described(target) if loop is None or target is not loop else "this loop"
    is_one_place = all(it.target is target for it in hoists)
    return Offer(
        f"Hoist {what} out of {where if is_one_place else 'their loops'}", partial(hoist, hoists=hoists)
    )
