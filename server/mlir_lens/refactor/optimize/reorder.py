"""Move an op to lower the peak.

Offered on an op whose result waits through the peak of its block before anything uses it, and on one that
could free a large tensor before the peak. Only ops without effects move, with what only they use.

Before:

    func.func @sums(%x: f32, %i: index) -> (f32, f32) {
      %late = $0tensor.splat %x : tensor<1024xf32>
      %soon = tensor.splat %x : tensor<2048xf32>
      %a = tensor.extract %soon[%i] : tensor<2048xf32>
      %b = tensor.extract %late[%i] : tensor<1024xf32>
      return %a, %b : f32, f32
    }

After:

    func.func @sums(%x: f32, %i: index) -> (f32, f32) {
      %soon = tensor.splat %x : tensor<2048xf32>
      %a = tensor.extract %soon[%i] : tensor<2048xf32>
      %late = tensor.splat %x : tensor<1024xf32>
      %b = tensor.extract %late[%i] : tensor<1024xf32>
      return %a, %b : f32, f32
    }
"""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.remembered import per_function
from mlir_lens.passes.optimize.chains import Uses, has_hidden_writers
from mlir_lens.passes.optimize.improvement import Improvement
from mlir_lens.passes.optimize.schedule import reorderings
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.optimize.single_fixes import is_in_function, offer_of
from mlir_lens.workspace.document import Document


def applies_to(op: Operation) -> bool:
    return op.parsed.understood and len(op.results) == 1 and op.results[0].is_tensor


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if applies_to(op) and is_in_function(op):
        found = _moves(unit_of(op), document.analysis_of(op), op.block).get(op)
        yield from [offer_of(document, found)] if found else ()


@per_function
def _moves(function: Operation, analysis: Bufferization, block: Block) -> dict[Operation, Improvement]:
    found = () if has_hidden_writers(function) else reorderings(Uses(analysis.facts), block)
    return {move.op: move for move in found}
