"""Write over an input.

An elementwise op needs no buffer of its own if an input of its type dies there. The input has to be in a
buffer that the function allocates, so an argument is never overwritten.

Before:

    func.func @round_trip(%x: tensor<8xf32>) -> tensor<8xf32> {
      %first = tensor.empty() : tensor<8xf32>
      %exp = linalg.exp ins(%x : tensor<8xf32>) outs(%first : tensor<8xf32>) -> tensor<8xf32>
      %second = tensor.empty() : tensor<8xf32>
      %log = $0linalg.log ins(%exp : tensor<8xf32>) outs(%second : tensor<8xf32>) -> tensor<8xf32>
      return %log : tensor<8xf32>
    }

After:

    func.func @round_trip(%x: tensor<8xf32>) -> tensor<8xf32> {
      %first = tensor.empty() : tensor<8xf32>
      %exp = linalg.exp ins(%x : tensor<8xf32>) outs(%first : tensor<8xf32>) -> tensor<8xf32>
      %log = linalg.log ins(%exp : tensor<8xf32>) outs(%exp : tensor<8xf32>) -> tensor<8xf32>
      return %log : tensor<8xf32>
    }
"""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.optimize.destinations import Destinations
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.optimize import own_destination
from mlir_lens.refactor.optimize.single_fixes import is_in_function, offer_of
from mlir_lens.workspace.document import Document

applies_to = own_destination.applies_to


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if applies_to(op) and is_in_function(op):
        destinations = Destinations(document.analysis_of(op).facts)
        for found in filter(None, map(destinations.over_input, destinations.replaceable(op))):
            yield offer_of(document, found)
