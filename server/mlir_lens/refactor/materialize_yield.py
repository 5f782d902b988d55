"""Materialize a yield in its iter_arg.

One-Shot Bufferize refuses a loop that yields another buffer than it was given. This copies each such value
into its argument with `bufferization.materialize_in_destination`. Values that may be another argument's
buffer, as in a swap, are set aside first. It is declined if the sizes may change from one iteration to the
next, or if the pass would still refuse the loop.

Before:

    func.func @reset(%start: tensor<4xf32>, %x: f32, %from: index, %to: index) -> tensor<4xf32> {
      %r = scf.for %i = %from to %to step %to iter_args(%acc = %start) -> tensor<4xf32> {
        %new = tensor.splat %x : tensor<4xf32>
        $0scf.yield %new : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }

After:

    func.func @reset(%start: tensor<4xf32>, %x: f32, %from: index, %to: index) -> tensor<4xf32> {
      %r = scf.for %i = %from to %to step %to iter_args(%acc = %start) -> tensor<4xf32> {
        %new = tensor.splat %x : tensor<4xf32>
        %acc_next = bufferization.materialize_in_destination %new in %acc : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
        scf.yield %acc_next : tensor<4xf32>
      }
      return %r : tensor<4xf32>
    }
"""  # noqa: E501

from collections.abc import Iterator, Sequence
from functools import partial

from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.loops.stray_yields import (
    Stray,
    is_refused,
    materialize_strays,
    require_fixable,
    strays_of,
)
from mlir_lens.refactor.action import Bulk, Offer
from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document

HAS_BULK_OFFERS = True


def applies_to(op: Operation) -> bool:
    is_yield = op.has("Terminator") and any(use.is_tensor for use in op.operands)
    return is_yield and op.block.region.op.has("LoopLikeOpInterface")


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not applies_to(op):
        return
    loop, analysis = op.block.region.op, document.analysis_of(op)
    strays = [*strays_of(analysis, loop)] if is_refused(analysis, loop) else []
    if own := [stray for stray in strays if stray.passed.op is op]:
        passed = ", ".join(stray.passed.name for stray in own)
        title = f"Materialize {passed} in {', '.join(stray.argument.name for stray in own)}"
        try:
            require_fixable(analysis, loop, strays)
        except Declined as refusal:
            yield Offer(title, reason=str(refusal))
        else:
            # Only where one value may be another argument's buffer does it take trials to find the way.
            plainly = partial(materialize_strays, strays=strays, sets_aside=False)
            bulk = None if strays[1:] else Bulk(plainly, [op], partial(_shortfall, document, loop))
            yield Offer(title, partial(_rewrite, document, loop, strays), is_tried=True, bulk=bulk)


def _shortfall(document: Document, loop: Operation) -> str:
    return "One-Shot Bufferize would still refuse the loop." * is_refused(document.analysis_of(loop), loop)


def _rewrite(document: Document, loop: Operation, strays: Sequence[Stray], rewriter: Rewriter) -> None:
    def attempt(sets_aside: bool) -> None:
        materialize_strays(rewriter, strays, sets_aside)
        if reason := _shortfall(document, loop):
            raise Declined(reason)

    try:
        with Gate(document, rewriter).proving():
            attempt(sets_aside=False)
    except Declined:
        attempt(sets_aside=True)
