"""What a function allocates and copies, and how much memory it needs and holds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, costs_of
from mlir_lens.analysis.memory.calls import CONTEXT_DEPTH, callees_of, following_calls
from mlir_lens.analysis.memory.levels import Life, held_levels, is_needed, lives_of, needed_levels
from mlir_lens.analysis.memory.numbers import Context
from mlir_lens.analysis.memory.outcomes import outcome_of
from mlir_lens.analysis.memory.tensor_execution import TensorExecution
from mlir_lens.analysis.memory.trace import Buffer, Call, Outcome, Trace
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.remembered import per_function, survey


class Figures(NamedTuple):
    """`costs` are the function's own allocations and copies that are left after `-cse -canonicalize`.

    `live_bytes` is the most that is needed at once, and `peak_bytes` the most that is held, callees included.
    `at_least` names the fields that are only lower bounds. If the function `is_broken`, or a callee is, none
    of them may be shown. Callees give it `received` buffers.
    """

    costs: Sequence[Cost]
    allocations: int
    copies: int
    copied_bytes: int
    live_bytes: int
    peak_bytes: int
    at_least: Sequence[str]
    is_broken: bool
    received: int = 0
    folding_copies: int = 0


class Usage(NamedTuple):
    """What a caller adds to its own figures. `growth` is the peak, less any arguments freed by then."""

    live: int
    growth: int
    at_least: frozenset[str]


class Measurement(NamedTuple):
    """`held` and `needed` have the bytes at each step of the trace."""

    trace: Trace
    lives: Mapping[Buffer, Life]
    held: Sequence[int]
    needed: Sequence[int]
    outcome: Outcome
    usage: Usage
    has_unbufferized_ops: bool


def figures_of(analysis: Bufferization, function: Operation) -> Figures:
    if rests_on_broken_text(function):
        return Figures((), 0, 0, 0, 0, 0, (), is_broken=True)
    measured = measurement_of(analysis, function)
    all_costs = survey(function, costs_of, analysis)
    costs = [cost for cost in all_costs if not cost.transfer.folds]
    copies = [cost for cost in costs if cost.transfer.kind == "copy"]
    sure = [cost for cost in copies if cost.size.bytes is not None]
    at_least = {*measured.usage.at_least}
    if len(sure) < len(copies) or any(cost.repetition.in_unknown_loop for cost in copies):
        at_least.add("copied_bytes")
    if measured.has_unbufferized_ops:
        at_least.update(("allocations", "copies", "copied_bytes"))
    received = {it.origin for it in measured.trace.buffers if is_needed(it) and it.is_received}
    return Figures(
        costs,
        len(costs) - len(copies),
        len(copies),
        sum(cost.known_bytes for cost in sure),
        measured.usage.live,
        max(measured.held, default=0),
        sorted(at_least, key=Figures._fields.index),
        is_broken=False,
        received=len(received),
        folding_copies=sum(cost.transfer.kind == "copy" for cost in all_costs) - len(copies),
    )


def measurement_of(analysis: Bufferization, function: Operation) -> Measurement:
    return _in_general.callees_first(callees_of, function, analysis)


@per_function
def _in_general(function: Operation, analysis: Bufferization) -> Measurement:
    return _measure(function, analysis, (), 0)


@per_function
def _for_constants(
    function: Operation, analysis: Bufferization, context: Context, depth: int
) -> tuple[Outcome, Usage]:
    measured = _measure(function, analysis, context, depth)
    return measured.outcome, measured.usage


def _measure(function: Operation, analysis: Bufferization, context: Context, depth: int) -> Measurement:
    usages: dict[Call, Usage] = {}

    def in_general(callee: Operation) -> Outcome | None:
        if measured := _in_general.if_known(callee, analysis):
            usages[Call(callee, ())] = measured.usage
        return measured.outcome if measured else None

    def for_constants(callee: Operation, constants: Context) -> Outcome:
        outcome, usages[Call(callee, constants)] = _for_constants(callee, analysis, constants, depth + 1)
        return outcome

    callees = following_calls(in_general, for_constants if depth < CONTEXT_DEPTH else None)
    execution = TensorExecution(function, analysis, callees, context)
    trace = execution.run()
    called = {time: usages[call] for time, call in trace.calls.items()}
    lives, outcome = lives_of(trace), outcome_of(trace, {})
    growths = {time: usage.growth for time, usage in called.items()}
    held = held_levels(trace, lives, growths)
    frees_arguments = any(use.free for use in outcome.arguments.values())
    growth = max(
        held_levels(trace, lives, growths, counts_arguments=True) if frees_arguments else held, default=0
    )
    needed = needed_levels(trace, lives, {time: usage.live for time, usage in called.items()})
    at_least = _lower_bounds(trace).union(*(usage.at_least for usage in called.values()))
    at_least |= {"peak_bytes"} if execution.assumes_frees or _is_freed_at_run_time(trace) else set()
    usage = Usage(max(needed, default=0), max(growth, 0), at_least)
    return Measurement(trace, lives, held, needed, outcome, usage, execution.has_unbufferized_ops)


def _is_freed_at_run_time(trace: Trace) -> bool:
    """Where MLIR cannot tell who owns a tensor's buffer, it adds tables and clones that we do not foresee."""
    managed = [buffer for buffer in trace.buffers if buffer.is_managed]
    if len(managed) > 1 and any(buffer.is_received for buffer in managed):
        return True
    for step in trace.steps if managed else ():
        if step.kind == "mention" or len(step.targets) > 1:
            buffers = [it.buffer for it in step.targets]
            sources = [it.origin.source for it in buffers if it.is_managed and not it.is_clone]
            if sources and len(step.targets) > 1:
                return True
            is_yield = step.op.has("Terminator") and not step.op.block.region.op.has("FunctionOpInterface")
            if any(is_yield and isinstance(it, Value) and it.block is step.op.block for it in sources):
                return True
    return False


def _lower_bounds(trace: Trace) -> frozenset[str]:
    allocated = [buffer for buffer in trace.buffers if buffer.origin.is_allocated]
    if trace.is_partial or any(it.size is None and not it.is_clone for it in allocated):
        return frozenset({"live_bytes", "peak_bytes"})
    return frozenset({"peak_bytes"} if any(None in (it.size, it.count) for it in allocated) else ())
