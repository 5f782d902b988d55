"""Read through indexing maps.

Removes a `linalg.transpose`, a `linalg.broadcast` or a `linalg.generic` that only rearranges, and lets its
users read the source instead, also through slices and dimensions of size 1. They have to be `linalg.generic`,
`linalg.contract` or matmul ops; a matmul that cannot take the map becomes a `linalg.contract`. Their loops
stay as they are, so each sum keeps its order.

Before:

    func.func @layer(%x: tensor<2x4xf32>, %w: tensor<8x4xf32>, %y: tensor<2x8xf32>) -> tensor<2x8xf32> {
      %empty = tensor.empty() : tensor<4x8xf32>
      %wt = $0linalg.transpose ins(%w : tensor<8x4xf32>) outs(%empty : tensor<4x8xf32>) permutation = [1, 0]
      %r = linalg.matmul ins(%x, %wt : tensor<2x4xf32>, tensor<4x8xf32>) outs(%y : tensor<2x8xf32>) -> tensor<2x8xf32>
      return %r : tensor<2x8xf32>
    }

After:

    func.func @layer(%x: tensor<2x4xf32>, %w: tensor<8x4xf32>, %y: tensor<2x8xf32>) -> tensor<2x8xf32> {
      %r = linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%x, %w : tensor<2x4xf32>, tensor<8x4xf32>) outs(%y : tensor<2x8xf32>) -> tensor<2x8xf32>
      return %r : tensor<2x8xf32>
    }
"""  # noqa: E501

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.rearrangements import folding
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.optimize.single_fixes import is_in_function, offer_of
from mlir_lens.rewrite.declined import Declined
from mlir_lens.workspace.document import Document


def applies_to(op: Operation) -> bool:
    return op.name in ("linalg.transpose", "linalg.broadcast", "linalg.generic") and len(op.results) == 1


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op) or not is_in_function(op):
        return
    try:
        if found := folding(Uses(document.analysis_of(op).facts), op):
            yield offer_of(document, found)
    except Declined as refusal:
        yield Offer("Read the source through indexing maps", reason=str(refusal))
