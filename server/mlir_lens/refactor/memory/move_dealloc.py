"""Move a dealloc to just after the last use.

On a use after a free or a second free, and on the dealloc before it, this puts the dealloc after the last use
and drops any that is too many. On a function or a dealloc, it moves deallocs up where that lowers the peak.

Before:

    func.func @first(%x: f32, %i: index) -> f32 {
      %line = memref.alloc() : memref<64xf32>
      linalg.fill ins(%x : f32) outs(%line : memref<64xf32>)
      memref.dealloc %line : memref<64xf32>
      %y = $0memref.load %line[%i] : memref<64xf32>
      return %y : f32
    }

After:

    func.func @first(%x: f32, %i: index) -> f32 {
      %line = memref.alloc() : memref<64xf32>
      linalg.fill ins(%x : f32) outs(%line : memref<64xf32>)
      %y = memref.load %line[%i] : memref<64xf32>
      memref.dealloc %line : memref<64xf32>
      return %y : f32
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.figures import figures_of, measurement_of
from mlir_lens.analysis.memory.fault import MemoryFault
from mlir_lens.analysis.memory.faults import frees_anything
from mlir_lens.analysis.memory.levels import gap_causes
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.passes.dealloc import insert_deallocs
from mlir_lens.passes.dealloc.emission import erase_dealloc
from mlir_lens.passes.dealloc.owners import DEALLOC
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.memory.fixes import faults_around, function_around, move_to_end
from mlir_lens.refactor.memory.gains import with_gain
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document

_CODES = ("use-after-free", "double-free")


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    function = function_around(op)
    if function is None or not (op is function or any(map(is_memref, op.operands))):
        return
    faults = faults_around(op, *_CODES)
    fault = next((it for it in faults if it.op is op or op in _deallocs_before(it)), None)
    if fault and isinstance(fault.place, Operand):
        name = fault.place.name
        title = f"Free {name} only once" if fault.code == "double-free" else f"Free {name} after its last use"
        title = f"Do not free {name}, which is returned" if fault.op.has("ReturnLike") else title
        yield Offer(title, partial(_mend, function, fault), is_tried=True)
    elif (op is function or op.name == DEALLOC) and not faults and _frees_late(document, function):
        title = f"Free the buffers of @{function.symbol} as early as is safe"
        yield with_gain(document, function, title, partial(_move_up, function), "early")


def _deallocs_before(fault: MemoryFault) -> list[Operation]:
    return [site for site, _ in fault.related if isinstance(site, Operation) and site.name == DEALLOC]


def _frees_late(document: Document, function: Operation) -> bool:
    analysis = document.analysis_of(function)
    if not frees_anything(function):
        return False
    figures, measured = figures_of(analysis, function), measurement_of(analysis, function)
    has_gap = figures.live_bytes < figures.peak_bytes
    return has_gap and "late" in gap_causes(measured.trace, measured.lives, measured.held)


def _move_up(function: Operation, rewriter: Rewriter) -> None:
    mark = rewriter.mark
    insert_deallocs(rewriter, function)
    if rewriter.mark == mark:
        raise Declined("No dealloc can be moved up safely.")


def _mend(function: Operation, fault: MemoryFault, rewriter: Rewriter) -> None:
    assert isinstance(fault.place, Operand)
    mark, count = rewriter.mark, len(faults_around(function, *_CODES))
    insert_deallocs(rewriter, function, fault.place.value)
    if rewriter.mark == mark:
        # The buffer is an argument, or cannot be followed.
        earlier = [op for op in _deallocs_before(fault) if function.encloses(op)]
        if fault.op.name == DEALLOC and not fault.needs_free_arguments and fault.related[1:]:
            erase_dealloc(rewriter, fault.op)
        elif earlier and fault.code == "use-after-free":
            move_to_end(rewriter, earlier[0], fault.op)
    if len(faults_around(function, *_CODES)) >= count:
        raise Declined("No dealloc of this function can be moved to where it is safe.")
