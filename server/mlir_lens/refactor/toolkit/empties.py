"""Finds the `tensor.empty` ops, which several refactorings replace or remove."""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.layout import ops_spelled

EMPTY = "tensor.empty"


def is_empty(op: Operation) -> bool:
    return op.name == EMPTY and op.shape.understood


def empties_in(op: Operation) -> Iterator[Operation]:
    return filter(is_empty, ops_spelled(op, EMPTY))
