"""Correct a misspelt op name.

Replaces a name that is one slip away from a known op, or that lacks its dialect, with that op's name.

Before:

    func.func @twice(%x: i32) -> i32 {
      %sum = $0arith.adid %x, %x : i32
      return %sum : i32
    }

After:

    func.func @twice(%x: i32) -> i32 {
      %sum = arith.addi %x, %x : i32
      return %sum : i32
    }
"""

from collections.abc import Iterator

from mlir_lens.analysis.verify.ops import unknown_op_faults
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.workspace.document import Document

DESPITE_ERRORS = True


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    faults = () if op.parsed.definition else unknown_op_faults(op)
    if name := next((fault.replacement for fault in faults), ""):
        yield Offer(f"Change to '{name}'", lambda rewriter: rewriter.update(op, name=name))
