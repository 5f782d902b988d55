"""What a caller needs to know of a function's trace."""

from collections.abc import Mapping, Sequence

from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, both, either, unknown, without
from mlir_lens.analysis.memory.trace import (
    ArgumentUse,
    Buffer,
    NewBuffer,
    Outcome,
    Returned,
    Step,
    Target,
    Touch,
    Trace,
    may_run,
)
from mlir_lens.ir.nodes import Operation, Value

# Stands for whether a loop ran. No trace has so many unknowns of its own.
_LOOP_RAN = unknown(-(2**40))


def outcome_of(trace: Trace, first_reads: Mapping[Buffer, Step]) -> Outcome:
    """`first_reads` has the steps that read an argument before the function has written it."""
    uses = {buffer: ArgumentUse() for buffer in trace.buffers if buffer.origin.kind == "argument"}
    written, doubtful = set(), set()
    for step in trace.steps:
        for target in step.targets:
            if target.buffer in uses:
                uses[target.buffer] = _with_step(uses[target.buffer], step, target, first_reads)
            elif step.kind == "write":
                written.add(target.buffer)
            elif step.kind == "doubt":
                doubtful.add(target.buffer)
    new: dict[Buffer, int] = {}
    results: list[Sequence[Returned] | Condition | int | None] = [
        result if isinstance(result, Condition | int | None) else [_returned(it, new) for it in result]
        for result in trace.results
    ]
    new_buffers = [
        NewBuffer(
            both(it.held, trace.returned.get(it, NEVER)),
            it.size,
            it.is_managed,
            it.is_clone,
            it.is_lost or it in doubtful,
            it in written,
        )
        for it in new
    ]
    kept = sum(
        (it.size or 0) * (it.count or 1)
        for it in trace.buffers
        if it.origin.kind == "heap" and not it.is_managed and left_behind(trace, it) is not NEVER
    )
    arguments = {
        it.origin.source.index: use for it, use in uses.items() if isinstance(it.origin.source, Value)
    }
    return Outcome(
        arguments, new_buffers, results, trace.result_sizes, trace.parameters, kept, trace.is_vague
    )


def left_behind(trace: Trace, buffer: Buffer) -> Condition:
    """When the function returns with the buffer neither freed nor among its results."""
    return without(both(buffer.held, trace.returns), trace.returned.get(buffer, NEVER))


def _with_step(
    use: ArgumentUse, step: Step, target: Target, first_reads: Mapping[Buffer, Step]
) -> ArgumentUse:
    if step.kind in ("escape", "doubt"):
        return use._replace(is_lost=True)
    if step.kind not in ("read", "reread", "write", "free"):
        return use
    happens = both(step.path, target.when)
    if step.kind == "free":
        as_given = target.view is None and not target.is_base
        happens = both(happens, _LOOP_RAN) if may_run(step) else happens
        return use._replace(free=_widened(use.free, happens, step), frees_as_given=as_given)
    sure = NEVER if target.may_be_empty or may_run(step) else both(happens, step.sure)
    if step.kind == "write":
        return use._replace(write=_widened(use.write, sure, step))
    first = Touch(sure, step.op) if first_reads.get(target.buffer) is step else use.first_read
    return use._replace(read=_widened(use.read, sure, step), first_read=first)


def _widened(touch: Touch | None, sure: Condition, step: Step) -> Touch:
    if touch is None or touch.sure is NEVER:
        return Touch(sure, step.op)
    return touch if touch.sure is ALWAYS else Touch(either(touch.sure, sure), touch.op)


def _returned(target: Target, new: dict[Buffer, int]) -> Returned:
    kind, source = target.buffer.origin
    is_view = target.view is not None
    if kind == "heap" and target.buffer.held is not NEVER:
        return Returned(target.when, "new", new.setdefault(target.buffer, len(new)), is_view)
    if kind == "argument" and isinstance(source, Value):
        return Returned(target.when, "argument", source.index, is_view)
    if kind == "global" and isinstance(source, Operation):
        return Returned(target.when, "global", source, is_view)
    return Returned(target.when, "unknown")
