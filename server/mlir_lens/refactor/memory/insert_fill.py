"""Fill what is read before anything writes it.

Fills a `tensor.empty` or a new memref with the value that the op which reads it has to start from: zero for a
sum or a matmul, one for a product, and the lowest or highest value for a maximum or a minimum.

Before:

    func.func @dot(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<f32> {
      %s = tensor.empty() : tensor<f32>
      %r = $0linalg.dot ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%s : tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }

After:

    func.func @dot(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<f32> {
      %s = tensor.empty() : tensor<f32>
      %zero = arith.constant 0.0 : f32
      %s_filled = linalg.fill ins(%zero : f32) outs(%s : tensor<f32>) -> tensor<f32>
      %r = linalg.dot ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%s_filled : tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import ShapedType
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.memory.fixes import faults_around, insert_fill, neutral_for
from mlir_lens.workspace.document import Document

_WORDS = {"lowest": "the lowest value", "highest": "the highest value", "ones": "all bits set"}


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not any(isinstance(use.type, ShapedType) for use in op.operands):
        return
    faults = [it for it in faults_around(op, "uninitialized-read") if it.op is op]
    for number, fault in enumerate(faults):
        # After a copy, it is the source that has to be filled.
        *_, buffer = (site for site, _ in fault.related if isinstance(site, Value))
        read = fault.place
        assert isinstance(read, Operand)
        key, neutral = str(number or ""), neutral_for(read)
        is_alike = isinstance(buffer.type, ShapedType) and buffer.type.element == getattr(
            read.type, "element", None
        )
        if neutral is None or not is_alike:
            reason = f"It is not known what {buffer.name} has to start as for {op.name}."
            yield Offer(f"Fill {buffer.name}", reason=reason, key=key)
        else:
            title = f"Fill {buffer.name} with {_WORDS.get(neutral, neutral)}"
            yield Offer(title, partial(insert_fill, buffer=buffer, read=read, neutral=neutral), key=key)
