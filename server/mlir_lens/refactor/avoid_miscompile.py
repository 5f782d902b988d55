"""Avoid this miscompile.

Offered on the op of a `miscompile` warning. It gives the tensor at fault a buffer of its own with
`bufferization.alloc_tensor`, whose copy One-Shot Bufferize does see. If a loop then yields another buffer
than it was given, and the options forbid that, the result is copied back into the loop's own.

Before:

    func.func @set_some(%lanes: vector<4xf32>, %mask: vector<4xi1>) -> tensor<4xf32> {
      %c0 = arith.constant 0 : index
      %ones = arith.constant dense<1.0> : tensor<4xf32>
      %set = $0vector.transfer_write %lanes, %ones[%c0], %mask : vector<4xf32>, tensor<4xf32>
      return %set : tensor<4xf32>
    }

After:

    func.func @set_some(%lanes: vector<4xf32>, %mask: vector<4xi1>) -> tensor<4xf32> {
      %c0 = arith.constant 0 : index
      %ones = arith.constant dense<1.0> : tensor<4xf32>
      %ones_copy = bufferization.alloc_tensor() copy(%ones) : tensor<4xf32>
      %set = vector.transfer_write %lanes, %ones_copy[%c0], %mask : vector<4xf32>, tensor<4xf32>
      return %set : tensor<4xf32>
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.avoid_miscompiles import steer_round
from mlir_lens.refactor.action import Offer
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.miscompiles import miscompiles_of

# One miscompile may hide another, which is then reported in its turn.
TOLERATES = ("miscompile",)


def applies_to(op: Operation) -> bool:
    return op.parsed.understood and any(use.is_tensor for use in op.operands)


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op):
        return
    analysis = document.analysis_of(op)
    if here := [found for found in miscompiles_of(document, unit_of(op)) if found.at.op is op]:
        names = " and ".join(dict.fromkeys(found.copy.name for found in here))
        rewrite = partial(steer_round, analysis=analysis, miscompiles=here)
        yield Offer(f"Copy {names} first, to avoid the miscompile", rewrite)
