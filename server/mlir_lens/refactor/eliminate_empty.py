"""Eliminate a tensor.empty.

Computes straight into the place that the result is bound for: the slice of a `tensor.insert_slice` or
`tensor.parallel_insert_slice`, or the destination of a `bufferization.materialize_in_destination` or
`linalg.copy`. Pure ops that give the place, or the tensor that holds it, move up if they have to. It is
declined if the insertion runs less often than the computation, if a memref destination may be used before
the result is due there, or if a materialization could then no longer be done in place.

Before:

    func.func @pad(%row: tensor<8xf32>, %zero: f32, %at: index) -> tensor<8xf32> {
      %part = $0tensor.empty() : tensor<2xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
      %padded = tensor.insert_slice %zeros into %row[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
      return %padded : tensor<8xf32>
    }

After:

    func.func @pad(%row: tensor<8xf32>, %zero: f32, %at: index) -> tensor<8xf32> {
      %part = tensor.extract_slice %row[%at] [2] [1] : tensor<8xf32> to tensor<2xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
      %padded = tensor.insert_slice %zeros into %row[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
      return %padded : tensor<8xf32>
    }
"""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.copies.final_places import redirections_of
from mlir_lens.passes.copies.redirection import as_fix
from mlir_lens.passes.empties import is_empty
from mlir_lens.refactor.action import Bulk, Offer
from mlir_lens.workspace.document import Document

HAS_BULK_OFFERS = True
applies_to = is_empty


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not is_empty(op):
        return
    plans, reasons = redirections_of(document, op)
    if plans:
        fix = as_fix(plans)
        yield Offer(fix.title, fix.rewrite, bulk=Bulk(fix.rewrite, fix.rests_on))
    else:
        yield Offer(f"Eliminate {op.results[0].name or 'this tensor.empty'}", reason=reasons[0])
