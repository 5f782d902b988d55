"""Adds the copies that steer One-Shot Bufferize round its miscompiles."""

from collections.abc import Collection, Iterable, Sequence

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.miscompile.records import Miscompile
from mlir_lens.analysis.miscompile.search import miscompiles_in
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.refusals import refusals_at
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.passes.loops.stray_yields import is_refused, materialize_strays, strays_of
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter

# A copy changes other decisions, which can bring out a miscompile that they hid.
_MOST_ROUNDS = 20


def avoid_miscompiles(
    rewriter: Rewriter, analysis: Bufferization, units: Collection[Operation]
) -> list[Miscompile]:
    """For valid functions. Returns what it has steered round, and raises Declined if anything is left."""
    avoided: list[Miscompile] = []
    for _ in range(_MOST_ROUNDS):
        found = {unit: it for unit in units if (it := miscompiles_in(analysis, unit))}
        # Where the pass stops, it gives no wrong program.
        if not found or any(analysis.survey(unit, refusals_at) for unit in units):
            return avoided
        # A copy in a callee may put its callers right.
        ready = [unit for unit in found if found.keys().isdisjoint(set(analysis.callees_of(unit)) - {unit})]
        batch = [it for unit in ready or found for it in found[unit]]
        steer_round(rewriter, analysis, batch)
        avoided += batch
    raise Declined(f"No copy keeps One-Shot Bufferize from miscompiling {described(avoided[-1].at.op)}.")


def steer_round(rewriter: Rewriter, analysis: Bufferization, miscompiles: Sequence[Miscompile]) -> None:
    with rewriter.together():
        for found in miscompiles:
            _copy(rewriter, analysis, found)
    for unit in dict.fromkeys(unit_of(found.at.op) for found in miscompiles):
        _keep_loop_buffers(rewriter, analysis, unit.walk())


def _copy(rewriter: Rewriter, analysis: Bufferization, found: Miscompile) -> None:
    subject = found.copy
    value = value_of(subject) if isinstance(subject, Operand) else subject
    if not tensor_type(value).ranked:
        raise Declined(f"{value.name} would have to be copied, but its rank is not known.")
    if not isinstance(subject, Operand):
        own = ops.tensor_copy(rewriter.after_definition(value), value, derived(value, "copy"))
        rewriter.replace_uses(value, own, lambda use: use.op is not own.op)
    elif (model := analysis.facts.model(subject.op)) and model.honours_decisions:
        builder = rewriter.before(host_of(subject.op), near=subject.op)
        rewriter.set_operand(subject, ops.tensor_copy(builder, value, derived(value, "copy")))
    else:
        raise Declined(f"{described(subject.op, True)} cannot write into a copy of {value.name}.")


def _keep_loop_buffers(rewriter: Rewriter, analysis: Bufferization, within: Iterable[Operation]) -> None:
    """A loop that now yields a copy has to put that back into its own buffer. Inner loops come first."""
    if analysis.options.allow_return_allocs_from_loops:
        return
    for loop in reversed([op for op in within if op.has("LoopLikeOpInterface") and op.results]):
        if is_refused(analysis, loop):
            strays = [*strays_of(analysis, loop)]
            materialize_strays(rewriter, strays, sets_aside=len(strays) > 1)
