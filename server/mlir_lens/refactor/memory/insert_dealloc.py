"""Free a buffer that leaks.

Inserts a `memref.dealloc` after the last use of the buffer, on every path. It follows views, branches, loops
and calls, and adds a flag at run time only where paths disagree on who owns the buffer. A second action, also
offered on the function, does so for all its buffers. It is declined for a buffer that is stored in memory,
turned into a pointer or given to an op that we cannot see into.

Before:

    func.func @first(%x: f32, %i: index) -> f32 {
      %line = $0memref.alloc() : memref<64xf32>
      linalg.fill ins(%x : f32) outs(%line : memref<64xf32>)
      %y = memref.load %line[%i] : memref<64xf32>
      %z = arith.addf %x, %y : f32
      return %z : f32
    }

After:

    func.func @first(%x: f32, %i: index) -> f32 {
      %line = memref.alloc() : memref<64xf32>
      linalg.fill ins(%x : f32) outs(%line : memref<64xf32>)
      %y = memref.load %line[%i] : memref<64xf32>
      memref.dealloc %line : memref<64xf32>
      %z = arith.addf %x, %y : f32
      return %z : f32
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.dealloc import insert_deallocs
from mlir_lens.passes.dealloc.owners import allocates_on_heap
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.memory.fixes import faults_around, function_around
from mlir_lens.refactor.memory.gains import with_gain
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import counted
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    function = function_around(op)
    if function is None or not (op is function or any(map(is_memref, op.results))):
        return
    leaks = [it.place for it in faults_around(op, "leak") if isinstance(it.place, Value)]
    own = [value for value in leaks if value.op is op]
    is_unfreed = len(op.results) == 1 and allocates_on_heap(op.results[0]) and not own
    for value in op.results if is_unfreed and _may_leak(op.results[0]) else own:
        key = str(value.index) if value.index else ""
        yield with_gain(document, function, f"Free {value.name}", partial(_free, function, value), key)
    if leaks[1:] if own else leaks and op is function:
        title = f"Free the {counted(len(leaks), 'buffer')} that @{function.symbol} leaks"
        yield with_gain(document, function, title, partial(_free, function, None), "all")


def _may_leak(value: Value) -> bool:
    """There is no warning for a buffer that is given to unknown code, as that might free it."""
    memory = memory_of(value.op)
    escapes = memory.escapes(value)
    is_kept = any(escape.kind == "returned" for escape in escapes)
    return any(it.loses_track for it in escapes) and not is_kept and next(memory.frees(value), None) is None


def _free(function: Operation, value: Value | None, rewriter: Rewriter) -> None:
    mark = rewriter.mark
    unfreed = insert_deallocs(rewriter, function, value)
    for buffer, reason in unfreed:
        if buffer is value or (value is None and rewriter.mark == mark):
            raise Declined(f"{buffer.name} cannot be freed safely: {reason}.")
    if rewriter.mark == mark:
        raise Declined("There is no place at which it is safe to free this.")
