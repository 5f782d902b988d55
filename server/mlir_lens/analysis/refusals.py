"""Where One-Shot Bufferize would give up on valid IR."""

from collections.abc import Iterator

from mlir_lens.analysis.assumptions import is_unknown
from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.one_shot.conflicts import Cause, Conflict, ReadOnly
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.effects import own_effects
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.ir.definitions import BOUNDARY
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.pausing import checkpoint


def refusal_of(analysis: Bufferization, op: Operation) -> Refusal | None:
    try:
        return next(_refusals(analysis, op), None)
    except Refusal as refusal:
        # A type that cannot be worked out fails every later use too; it is reported where it starts.
        return refusal if refusal.op is op or op.encloses(refusal.op) or refusal.op.encloses(op) else None
    except InvalidIR:
        return None


def refusals_at(analysis: Bufferization, op: Operation) -> list[Refusal]:
    """`refusal_of` in the form that a survey takes."""
    return [*filter(None, [refusal_of(analysis, op)])]


def _refusals(analysis: Bufferization, op: Operation) -> Iterator[Refusal]:
    options, decisions = analysis.options, analysis.decisions
    model = analysis.facts.checked_model(op)
    if model is None:
        if not options.allow_unknown_ops and _blocks_the_pass(analysis, op):
            yield Refusal(op, f"{op.name} has no bufferization model, and allow-unknown-ops is not set")
        for result in op.results if options.must_infer_memory_space else ():
            if result.is_tensor and any(analysis.facts.model(use.op) for use in result.uses):
                analysis.types.made(result)
        return
    if op.regions and not model.allows_many_blocks and any(len(region.blocks) > 1 for region in op.regions):
        yield Refusal(op, f"{op.name} cannot be bufferized with several blocks in a region")
    if not has_tensor_semantics(op) and not model.is_checked_without_tensors:
        return
    for operand in op.operands:
        if operand.value and operand.is_tensor:
            checkpoint()
            if decisions.is_analysed(op) and (
                cause := decisions.group(operand.value).unavoidable.get(operand)
            ):
                yield Refusal(op, _unavoidable(cause), operand)
            if decisions.gets_new_buffer(operand) and not tensor_type(operand).ranked:
                yield Refusal(
                    op, f"{operand.name} would have to be copied, but its rank is not known", operand
                )
    model.verify(op, decisions)
    for value in [*op.results, *op.arguments]:
        if value.is_tensor and (value.uses or value.is_argument or not model.vanishes_unused):
            analysis.types.made(value)
    for operand in op.operands:
        if operand.is_tensor:
            analysis.types.required(operand)


def _blocks_the_pass(analysis: Bufferization, op: Operation) -> bool:
    # An op that we do not know may well have a model in its own compiler.
    if (
        is_unknown(op)
        or analysis.options.test_analysis_only
        or not analysis.options.allows(op.name, op.has(BOUNDARY))
    ):
        return False
    is_dead = own_effects(op) == () and not op.has("Terminator") and not any(r.uses for r in op.results)
    return has_tensor_semantics(op) and not is_dead


def _unavoidable(cause: Cause) -> str:
    write: Operand = cause.write
    start = f"{write.op.name} has to write {write.name} in place"
    if isinstance(cause, Conflict):
        return f"{start}, but {cause.read.op.name} still needs the old contents through {cause.read.name}"
    if isinstance(cause, ReadOnly):
        return f"{start}, but {cause.value.name} {cause.reason}"
    return f"{start}, but all threads of the loop around it share that buffer"
