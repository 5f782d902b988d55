"""The memory bugs of a function. It needs the tree alone, and takes time in proportion to the function.

Those that show in one loop nest are found nest by nest, so that an edit costs only its own. The others
follow from a run of the whole function, which only functions with memrefs need.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mlir_lens.analysis.memory.bounds import BoundsCheck
from mlir_lens.analysis.memory.calls import CONTEXT_DEPTH, callees_of, following_calls, takes_any_arguments
from mlir_lens.analysis.memory.contents import Initialization, first_of_each, uninitialized
from mlir_lens.analysis.memory.dead_writes import dead_writes
from mlir_lens.analysis.memory.execution import Execution
from mlir_lens.analysis.memory.fault import MemoryFault, Site
from mlir_lens.analysis.memory.numbers import Context, known_in
from mlir_lens.analysis.memory.outcomes import outcome_of
from mlir_lens.analysis.memory.overlaps import arguments_to_keep_apart, overlap_fault, overlap_in, same_buffer
from mlir_lens.analysis.memory.ownership import ownership_faults
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.races import races_in
from mlir_lens.analysis.memory.rounds import Ranges, counters_of
from mlir_lens.analysis.memory.stack import growing_stack
from mlir_lens.analysis.memory.trace import Outcome, Trace
from mlir_lens.analysis.memory.undefined_tensors import is_undefined, reads_of
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.execution import Counts
from mlir_lens.interfaces.reach import Reaches, Sweeps
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.remembered import per_function, per_parse, rests_on_all_of, survey
from mlir_lens.ir.types import ShapedType
from mlir_lens.pausing import checkpoint

# A callee is checked again for each call's constants, so only its start is.
_MOST_OPS_IN_CALLEE = 300


class _Run(NamedTuple):
    faults: Sequence[MemoryFault]
    outcome: Outcome | None
    frees: bool


def memory_faults(function: Operation) -> list[MemoryFault]:
    """Bugs that are certain for some path that can be taken, and dead writes. The function has a body."""
    found = [*survey(function, _faults_of_nest), *_run_of(function).faults]
    outside = {fault.op for fault in found if fault.code == "out-of-bounds"}
    found = [fault for fault in found if fault.code != "uninitialized-read" or fault.op not in outside]
    distinct = {(fault.code, fault.place): fault for fault in reversed(found)}
    return [
        fault
        for fault in reversed(distinct.values())
        if not fault.needs_free_arguments or takes_any_arguments(function)
    ]


def frees_anything(function: Operation) -> bool:
    return _run_of(function).frees


def uses_memrefs(function: Operation) -> bool:
    return bool(survey(function, _if_on_memrefs)) or any(map(is_memref, function.regions[0].arguments))


@per_parse
def _if_on_memrefs(op: Operation) -> Sequence[bool]:
    return (True,) if any(map(is_memref, op.results)) else ()


def _run_of(function: Operation) -> _Run:
    return _run.callees_first(_callees_with_memrefs, function)


def _callees_with_memrefs(function: Operation) -> list[Operation]:
    return callees_of(function) if uses_memrefs(function) else []


@per_function
def _run(function: Operation) -> _Run:
    if not uses_memrefs(function):
        return _Run((), None, frees=False)
    trace, ranges = _trace(function, (), 0), Ranges({})
    initialization = Initialization(trace, ranges)
    faults = [*ownership_faults(trace), *first_of_each(initialization.faults), *dead_writes(trace, ranges)]
    sources = dict.fromkeys(it.origin.source for it in trace.buffers if it.origin.kind == "stack")
    faults += filter(None, (growing_stack(source, ranges) for source in sources if isinstance(source, Value)))
    frees = any(step.kind == "free" for step in trace.steps)
    return _Run(faults, outcome_of(trace, initialization.first_reads), frees)


@per_function
def _outcome_for(function: Operation, context: Context, depth: int) -> Outcome:
    trace = _trace(function, context, depth)
    return outcome_of(trace, Initialization(trace, Ranges(known_in(function, context))).first_reads)


def _trace(function: Operation, context: Context, depth: int) -> Trace:
    def in_general(callee: Operation) -> Outcome | None:
        run = _run.if_known(callee)
        return run.outcome if run else None

    def for_constants(callee: Operation, constants: Context) -> Outcome:
        return _outcome_for(callee, constants, depth + 1)

    callees = following_calls(in_general, for_constants if depth < CONTEXT_DEPTH else None)
    return Execution(function, callees, context).run()


def _faults_of_nest(outer: Operation) -> Sequence[MemoryFault]:
    function = outer.parent
    if function is None or "FunctionOpInterface" not in function.parsed.traits:
        return ()
    if outer.regions:
        rests_on_all_of(outer)
    ops = [*filter(_may_be_at_fault, outer.walk() if outer.regions else (outer,))]
    if not ops:
        return ()
    bounds = BoundsCheck(function, {})
    return [fault for op in ops if is_well_formed(op) for fault in _faults_at(op, bounds) if fault]


@per_parse
def _may_be_at_fault(op: Operation) -> bool:
    if op.interface(Reaches):
        # The verifier checks slices that are all written as numbers.
        return any(not isinstance(use.type, ShapedType) for use in op.operands) or "map" in op.attributes
    if op.interface(Sweeps):
        return sum(map(is_memref, op.operands)) > 1
    is_new = len(op.results) == 1 and op.results[0].is_tensor and not any(it.is_tensor for it in op.operands)
    return is_new or op.interface(Counts) is not None or op.has("CallOpInterface")


def _faults_at(op: Operation, bounds: BoundsCheck) -> Iterator[MemoryFault | None]:
    checkpoint()
    flow = op.interface(RegionFlow)
    if op.interface(Reaches):
        yield bounds.fault(op)
    elif op.interface(Sweeps):
        yield overlap_in(op, bounds.ranges)
    elif op.has("CallOpInterface"):
        yield from _faults_of_call(op, bounds.ranges)
    elif flow and counters_of(op):
        yield from races_in(op, bounds.ranges) if flow.is_parallel(op) else ()
    elif op.results and is_undefined(empty := op.results[0]):
        for use, inside in reads_of(empty):
            related: list[tuple[Site, str]] = [
                (empty, f"{op.name} leaves the contents of {empty.name} undefined")
            ]
            yield uninitialized(use, [*related, (inside, "the callee reads it here")] if inside else related)


def _faults_of_call(call: Operation, ranges: Ranges) -> Iterator[MemoryFault]:
    callee = visible_callee(call)
    if callee is None:
        return
    if sum(map(is_memref, call.operands)) > 1:
        for read, written, op in _kept_apart(callee):
            source, target = call.operands[read], call.operands[written]
            if source.value and target.value and same_buffer(source.value, target.value, ranges):
                fault = overlap_fault(source, target)
                yield fault._replace(related=[*fault.related, (op, "the callee does it here")])
    if context := ranges.passed_by(call):
        for fault in _out_of_bounds_for(callee, context)[:1]:
            message = f"with these arguments, in @{callee.symbol} {fault.message}"
            yield MemoryFault(fault.code, call, message, [(fault.place, "the callee does it here")])


@per_function
def _kept_apart(function: Operation) -> list[tuple[int, int, Operation]]:
    return [*arguments_to_keep_apart(function)]


@per_function
def _out_of_bounds_for(function: Operation, context: Context) -> list[MemoryFault]:
    """Those that the function does not have whatever its arguments."""
    given, any_ = BoundsCheck(function, known_in(function, context)), BoundsCheck(function, {})
    ops = islice(function.walk(), _MOST_OPS_IN_CALLEE)
    return [
        fault for op in ops if op.interface(Reaches) and (fault := given.fault(op)) and not any_.fault(op)
    ]
