"""Update an op to MLIR 22's spelling.

Rewrites an op that only an earlier release accepts. It is offered where the new text is sure to mean
the same.

Before:

    func.func @view(%t: tensor<4xf32>) -> memref<4xf32> {
      %m = $0bufferization.to_memref %t : memref<4xf32>
      return %m : memref<4xf32>
    }

After:

    func.func @view(%t: tensor<4xf32>) -> memref<4xf32> {
      %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
      return %m : memref<4xf32>
    }
"""

from collections.abc import Iterator

from mlir_lens.dialects.releases.outdated import outdated
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.update_spelling import update_for
from mlir_lens.refactor.action import Offer
from mlir_lens.workspace.document import Document

DESPITE_ERRORS = True
_TITLE = "Update to MLIR 22's spelling"


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not outdated(op):
        return
    if update := update_for(op):
        yield Offer(_TITLE, update)
    else:
        yield Offer(_TITLE, reason=f"No edit is sure to keep the meaning of this '{op.parsed.spelling}'.")
