"""Finds the `tensor.empty` ops, and gives them buffers of their own."""

from collections.abc import Iterable, Iterator

from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.rewriter import Rewriter

EMPTY = "tensor.empty"
ALLOC_TENSOR = "bufferization.alloc_tensor"


def is_empty(op: Operation) -> bool:
    return op.name == EMPTY and op.parsed.understood


def empties_in(op: Operation) -> Iterator[Operation]:
    return filter(is_empty, op.walk())


def allocate_empties(rewriter: Rewriter, empties: Iterable[Operation]) -> None:
    for op in [*empties]:
        sizes = [*map(value_of, op.operands)]
        rewriter.update(
            op, name=ALLOC_TENSOR, operands={"dynamic_sizes": sizes} if op.parsed.generic else sizes
        )
