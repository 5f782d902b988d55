"""Turn tensor.empty into bufferization.alloc_tensor.

Says that the tensor is to have a buffer of its own, so that no pass merges it with another or eliminates
it. Dynamic sizes are kept. A second action does so for every `tensor.empty` of the function.

Before:

    func.func @scratch(%rows: index) -> tensor<?x4xf32> {
      %new = $0tensor.empty(%rows) : tensor<?x4xf32>
      return %new : tensor<?x4xf32>
    }

After:

    func.func @scratch(%rows: index) -> tensor<?x4xf32> {
      %new = bufferization.alloc_tensor(%rows) : tensor<?x4xf32>
      return %new : tensor<?x4xf32>
    }
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.empties import ALLOC_TENSOR, EMPTY, allocate_empties, empties_in, is_empty
from mlir_lens.refactor.action import Offer
from mlir_lens.workspace.document import Document

applies_to = is_empty


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if is_empty(op):
        yield Offer(f"Turn this {EMPTY} into {ALLOC_TENSOR}", partial(allocate_empties, empties=[op]))
        unit = next(outer for outer in op.ancestors() if outer.has("IsolatedFromAbove"))
        if [*islice(empties_in(unit), 1, 2)]:
            where = f"@{unit.symbol}" if unit.symbol else "the module"
            title = f"Turn every {EMPTY} of {where} into {ALLOC_TENSOR}"
            yield Offer(title, lambda rewriter: allocate_empties(rewriter, empties_in(unit)), key="all")
