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
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.index_values import IndexValues, Linear
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.dialects.scf.loops import YIELD_NOT_EQUIVALENT, passed_on
from mlir_lens.interfaces.control_flow import CountedLoop
from mlir_lens.interfaces.indices import Extent
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.refactor.action import Declined, Offer, described
from mlir_lens.refactor.toolkit.editing import insert_before, replace_operand
from mlir_lens.refactor.toolkit.legibility import require_legible
from mlir_lens.refactor.toolkit.names import Names
from mlir_lens.refactor.toolkit.statements import materialization, written_type
from mlir_lens.refactor.toolkit.trial import is_quick_to_try, try_edits
from mlir_lens.syntax.pieces import location_of
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


class _Stray(NamedTuple):
    """`passed` is not the buffer of `argument`, which a counted loop starts as `initial`."""

    passed: Operand
    argument: Value
    initial: Operand | None


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not op.has("Terminator") or not any(use.is_tensor for use in op.operands):
        return
    loop = op.block.region.op
    if not loop.has("LoopLikeOpInterface"):
        return
    analysis = document.analysis_of(op)
    strays = [*_strays(analysis, loop)] if _is_refused(analysis, loop) else []
    if own := [stray for stray in strays if stray.passed.op is op]:
        passed = ", ".join(stray.passed.name for stray in own)
        title = f"Materialize {passed} in {', '.join(stray.argument.name for stray in own)}"
        try:
            require_legible(op)
            _require_fixable(analysis, loop, strays)
            if is_quick_to_try(op):
                _confirmed(document, strays, thorough=False)
        except Declined as refusal:
            yield Offer(title, reason=str(refusal))
        else:
            yield Offer(title, partial(_confirmed, document, strays, thorough=True))


def _is_refused(analysis: Bufferization, loop: Operation) -> bool:
    refusal = refusal_of(analysis, loop)
    return refusal is not None and refusal.rule == YIELD_NOT_EQUIVALENT


def _strays(analysis: Bufferization, loop: Operation) -> Iterator[_Stray]:
    representative = analysis.decisions.representative
    counted = loop.interface(CountedLoop)
    counters = len(counted.steps(loop)) if counted else 0
    for region in loop.regions:
        arguments = region.arguments[counters:]
        for number, (passed, argument) in enumerate(zip(passed_on(region), arguments, strict=False)):
            if passed.is_tensor and representative(value_of(passed)) is not representative(argument):
                yield _Stray(passed, argument, loop.operands[number - len(arguments)] if counted else None)


def _require_fixable(analysis: Bufferization, loop: Operation, strays: Sequence[_Stray]) -> None:
    for inner in loop.walk():
        if inner is not loop and inner.has("LoopLikeOpInterface") and _is_refused(analysis, inner):
            raise Declined(f"The yield of {described(inner)} has to be fixed first.")
    indices = IndexValues()
    for passed, argument, initial in strays:
        if passed.type != argument.type or not tensor_type(passed).ranked:
            raise Declined(f"{passed.name} may not have the shape of {argument.name}.")
        for dimension in (number for number, size in enumerate(tensor_type(passed).shape) if size is None):
            same: list[Linear] = [{(argument, dimension): 1}]
            # Each iteration keeps the size that the loop starts with, so the argument has it too.
            same += [indices.linear(Extent(initial, dimension))] if initial else []
            if indices.linear(Extent(passed, dimension)) not in same:
                raise Declined(
                    f"Dimension {dimension} of {passed.name} may differ from that of {argument.name}."
                )


def _confirmed(document: Document, strays: Sequence[_Stray], thorough: bool) -> list[TextEdit]:
    try:
        return _tried(document, strays, thorough, set_aside=False)
    except Declined:
        return _tried(document, strays, thorough, set_aside=True)


def _tried(document: Document, strays: Sequence[_Stray], thorough: bool, set_aside: bool) -> list[TextEdit]:
    edits = _edits(document, strays, set_aside)
    trial = try_edits(document, strays[0].passed.op, edits, thorough)
    trial.require_no_new_refusal()
    if len(trial.after.refusals) >= len(trial.before.refusals):
        raise Declined("One-Shot Bufferize would still refuse the loop.")
    return edits


def _edits(document: Document, strays: Sequence[_Stray], set_aside: bool) -> list[TextEdit]:
    names, edits = Names(strays[0].passed.op), []
    for end in dict.fromkeys(stray.passed.op for stray in strays):
        saved, stored = [], []
        for passed, argument, _ in (stray for stray in strays if stray.passed.op is end):
            source, type_ = passed.name, written_type(document, value_of(passed))
            if set_aside:
                source = names.derived(passed.value, "saved")
                saved.append(f"{source} = bufferization.alloc_tensor() copy({passed.name}) : {type_}")
            name = names.derived(argument, "next")
            stored.append(materialization(name, source, argument.name, type_))
            edits += replace_operand(passed, name)
        edits.append(insert_before(document, end, [text + location_of(end) for text in saved + stored]))
    return edits
