"""Pack buffers into an arena.

Replaces the allocations of static size in a function by views on one allocation for each memory space.
Buffers that are never needed at the same time share their bytes, and each keeps its alignment. In a parallel
loop each thread gets a place of its own. A buffer stays as it is if it is returned, stored, carried round a
loop or given to an op that we cannot see into, or if it is the largest and is not always allocated. A second
action takes the arena from the caller as a new last argument, aligned as its `llvm.align` says.

Before:

    $0func.func @twice(%in: memref<16xf32>, %out: memref<16xf32>) {
      %a = memref.alloc() : memref<16xf32>
      linalg.exp ins(%in : memref<16xf32>) outs(%a : memref<16xf32>)
      %b = memref.alloc() : memref<16xf32>
      linalg.exp ins(%a : memref<16xf32>) outs(%b : memref<16xf32>)
      memref.dealloc %a : memref<16xf32>
      linalg.exp ins(%b : memref<16xf32>) outs(%out : memref<16xf32>)
      memref.dealloc %b : memref<16xf32>
      return
    }

After:

    func.func @twice(%in: memref<16xf32>, %out: memref<16xf32>) {
      %arena = memref.alloc() {alignment = 64 : i64} : memref<128xi8>
      %a_offset = arith.constant 0 : index
      %a = memref.view %arena[%a_offset][] : memref<128xi8> to memref<16xf32>
      linalg.exp ins(%in : memref<16xf32>) outs(%a : memref<16xf32>)
      %b_offset = arith.constant 64 : index
      %b = memref.view %arena[%b_offset][] : memref<128xi8> to memref<16xf32>
      linalg.exp ins(%a : memref<16xf32>) outs(%b : memref<16xf32>)
      linalg.exp ins(%b : memref<16xf32>) outs(%out : memref<16xf32>)
      memref.dealloc %arena : memref<128xi8>
      return
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.costs import written_transfers
from mlir_lens.interfaces.functions import has_body
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import survey
from mlir_lens.passes.arena import layout_of, pack_into_arenas
from mlir_lens.passes.signatures.callers import is_function, signature_note
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import counted, show_bytes
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not is_function(op) or not has_body(op):
        return
    count = sum(it.op.name == "memref.alloc" for it in survey(op, written_transfers))
    if count > 1:
        yield Offer(
            f"Pack the buffers of @{op.symbol} into an arena", partial(_pack, op, False), is_tried=True
        )
    # A runner calls @main with no arguments.
    if count and (op.symbol != "main" or op.regions[0].arguments):
        title = f"Take an arena for the buffers of @{op.symbol} from the caller{signature_note(op)}"
        yield Offer(title, partial(_pack, op, True), key="caller", is_tried=True)


def _pack(function: Operation, from_caller: bool, rewriter: Rewriter) -> str:
    arenas = pack_into_arenas(rewriter, function, from_caller)
    if not arenas:
        reasons = (
            f"{value.name} stays, as {reason}." for value, reason in layout_of(function).left_out.items()
        )
        raise Declined(next(reasons, "No two buffers are in one memory space."))
    buffers = counted(sum(len(arena.slots) for arena in arenas), "buffer")
    size = show_bytes(sum(arena.size for arena in arenas))
    origin = f" from the caller{signature_note(function)}" * from_caller
    return f"Pack {buffers} into an arena of {size}{origin}"
