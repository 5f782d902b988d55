"""Add an iter_arg to a loop.

Gives an `scf.for` or `affine.for` the initial value, the region argument, the yielded value and the result,
and turns uses of `%r` into `%r#0`. The new value is yielded unchanged, so the loop does what it did until you
yield something else. It starts as a zero of the counter's type. If the body combines a value from outside
into one of the same type, you are also offered an iter_arg that starts as that value and takes its place.

Before:

    func.func @total(%from: index, %to: index, %step: index) -> index {
      %sum = $0scf.for %i = %from to %to step %step iter_args(%partial = %from) -> (index) {
        %next = arith.addi %partial, %i : index
        scf.yield %next : index
      }
      return %sum : index
    }

After:

    func.func @total(%from: index, %to: index, %step: index) -> index {
      %acc_init = arith.constant 0 : index
      %sum:2 = scf.for %i = %from to %to step %step iter_args(%partial = %from, %acc = %acc_init) -> (index, index) {
        %next = arith.addi %partial, %i : index
        scf.yield %next, %acc : index, index
      }
      return %sum#0 : index
    }
"""  # noqa: E501

from collections.abc import Iterator
from functools import partial
from itertools import islice

from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX
from mlir_lens.passes.loops.iter_args import append_iter_arg, body_of, has_iter_args
from mlir_lens.passes.motion.speculation import is_inside
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived, stem_of
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document

_TITLE = "Add an iter_arg"
_MOST_SUGGESTIONS = 3


applies_to = has_iter_args


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if has_iter_args(op):
        yield Offer(_TITLE, partial(_add_counter, op))
        for value, uses in islice(_accumulated(op).items(), _MOST_SUGGESTIONS):
            title = f"{_TITLE} that starts as {value.name}"
            yield Offer(title, partial(_add_starting_as, op, value, uses), key=value.name)


def _accumulated(loop: Operation) -> dict[Value, list[Operand]]:
    """Values from outside that look like the start of an accumulation, with the uses that suggest it."""
    found: dict[Value, list[Operand]] = {}
    for op in body_of(loop).ops:
        model = op.interface(Bufferizable)
        uses = op.operands if op.has("Elementwise") else ()
        for use in op.segment(model.destination) if isinstance(model, DestinationStyle) else uses:
            # Affine maps would not take an iter_arg in the place of an index.
            is_combined = use.type != INDEX and any(result.type == use.type for result in op.results)
            if is_combined and use.value and not is_inside(use.value, loop):
                found.setdefault(use.value, []).append(use)
    return found


def _add_counter(loop: Operation, rewriter: Rewriter) -> None:
    name = rewriter.names(loop).fresh("acc")
    zero = IntegerAttr(0, type_of(body_of(loop).arguments[0]))
    initial = ops.constant(rewriter.before(loop), zero, f"{name[1:]}_init")
    append_iter_arg(rewriter, loop, initial, name, f"{name[1:]}_final")


def _add_starting_as(loop: Operation, value: Value, uses: list[Operand], rewriter: Rewriter) -> None:
    stem = derived(value, "iter") if stem_of(value, "") else "acc"
    argument, _ = append_iter_arg(rewriter, loop, value, stem, f"{stem}_final")
    for use in uses:
        rewriter.set_operand(use, argument)
