"""Makes a loop pass on the buffers that it was given, by copying what it yields into them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.index_values import IndexValues, Linear
from mlir_lens.analysis.refusals import refusal_of
from mlir_lens.dialects.scf.loops import YIELD_NOT_EQUIVALENT, passed_on
from mlir_lens.interfaces.control_flow import CountedLoop
from mlir_lens.interfaces.indices import Extent
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter


class Stray(NamedTuple):
    """`passed` is not the buffer of `argument`, which a counted loop starts as `initial`."""

    passed: Operand
    argument: Value
    initial: Operand | None


def is_refused(analysis: Bufferization, loop: Operation) -> bool:
    refusal = refusal_of(analysis, loop)
    return refusal is not None and refusal.rule == YIELD_NOT_EQUIVALENT


def strays_of(analysis: Bufferization, loop: Operation) -> Iterator[Stray]:
    representative = analysis.decisions.representative
    counted = loop.interface(CountedLoop)
    counters = len(counted.steps(loop)) if counted else 0
    for region in loop.regions:
        arguments = region.arguments[counters:]
        for number, (passed, argument) in enumerate(zip(passed_on(region), arguments, strict=False)):
            if passed.is_tensor and representative(value_of(passed)) is not representative(argument):
                yield Stray(passed, argument, loop.operands[number - len(arguments)] if counted else None)


def require_fixable(analysis: Bufferization, loop: Operation, strays: Sequence[Stray]) -> None:
    for inner in loop.walk():
        if inner is not loop and inner.has("LoopLikeOpInterface") and is_refused(analysis, inner):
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


def materialize_strays(rewriter: Rewriter, strays: Sequence[Stray], sets_aside: bool) -> None:
    """With `sets_aside`, each value is copied before any argument is overwritten."""
    with rewriter.together():
        for end in dict.fromkeys(stray.passed.op for stray in strays):
            builder, own = rewriter.before(end), [stray for stray in strays if stray.passed.op is end]
            sources = [value_of(stray.passed) for stray in own]
            if sets_aside:
                sources = [ops.tensor_copy(builder, source, derived(source, "saved")) for source in sources]
            for source, (passed, argument, _) in zip(sources, own, strict=True):
                rewriter.set_operand(
                    passed, ops.materialize(builder, source, argument, derived(argument, "next"))
                )
