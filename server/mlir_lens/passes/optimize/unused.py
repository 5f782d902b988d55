"""Erases the ops that compute a tensor which nothing uses."""

from collections.abc import Sequence
from functools import partial

from mlir_lens.analysis.costs import size_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.cse import effects_within, is_used
from mlir_lens.passes.optimize.improvement import ALLOCATION, Improvement
from mlir_lens.rewrite.rewriter import Rewriter


def unused_tensors(ops: Sequence[Operation]) -> list[Improvement]:
    """For ops in the order of the text."""
    return [
        Improvement(
            op, f"Erase {op.results[0].name}", ALLOCATION, size_of(op.results[0]), partial(_erase, op)
        )
        for op in reversed(ops)
        if _is_dead(op)
    ]


def _is_dead(op: Operation) -> bool:
    """An `scf.while` may never end, which is something that it does."""
    if is_used(op) or not any(result.is_tensor for result in op.results):
        return False
    return effects_within(op) == [] and all(inner.name != "scf.while" for inner in op.walk())


def _erase(first: Operation, rewriter: Rewriter) -> None:
    pending = [first]
    while pending:
        op = pending.pop()
        if not rewriter.is_erased(op) and _is_dead(op):
            pending += [
                use.value.op
                for inner in op.walk()
                for use in inner.operands
                if use.value and not use.value.is_argument
            ]
            rewriter.erase(op)
