"""Hoists allocations out of loops, so that all iterations share one buffer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlir_lens.analysis.costs import size_of
from mlir_lens.analysis.index_values import IndexValues, is_never_negative
from mlir_lens.analysis.memory.facts import Escape
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.buffers import HandsOver, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.functions import called_function
from mlir_lens.ir.dominance import is_reachable
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.remembered import per_text
from mlir_lens.ir.store import program_order
from mlir_lens.passes.motion.speculation import Varies, in_running_order, needed_ahead
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.tokens import code_end

# The most that is put on the stack where the program might have put nothing: one page.
_SMALL_BYTES = 4096
_MODEST_SIZE = 1 << 24


class Hoist(NamedTuple):
    """`allocation` can stand before `target`, behind the ops `needed`, with one of `frees` after it.

    With `adds_free` it gets a new one, since it would otherwise leak on paths that never made it.
    """

    allocation: Operation
    target: Operation
    needed: Sequence[Operation]
    frees: Sequence[Operation]
    adds_free: bool = False


def allocations_in(op: Operation) -> list[Operation]:
    return [*filter(is_allocation, op.walk())]


def loop_hoists(allocations: Iterable[Operation]) -> list[Hoist]:
    """The hoists of those allocations that can safely leave a loop. For a function, see `allocations_in`."""
    hoists, _ = plan_hoists(allocations, None)
    return [it for it in hoists if is_loop(it.target)]


def hoist(rewriter: Rewriter, hoists: Sequence[Hoist]) -> None:
    # An op that several allocations need goes as far as the first target, which is also the outermost.
    targets: dict[Operation, Operation] = {}
    for planned in sorted(hoists, key=lambda it: program_order(it.target)):
        for op in [*planned.needed, planned.allocation]:
            targets.setdefault(op, planned.target)
    with rewriter.together():
        for op in in_running_order(targets):
            rewriter.before(targets[op]).put(op)
        for planned in hoists:
            if planned.adds_free:
                ops.dealloc(rewriter.after(planned.target, planned.allocation), planned.allocation.results[0])
            for other in planned.frees[1:]:
                rewriter.erase(other)
            for free in planned.frees[:1]:
                rewriter.after(planned.target).put(free)
                rewriter.update(free, operands=planned.allocation.results)


def plan_hoists(allocations: Iterable[Operation], loop: Operation | None) -> tuple[list[Hoist], list[str]]:
    hoists, reasons = [], []
    for allocation in allocations:
        try:
            hoists.append(_plan(allocation, loop))
        except Declined as refusal:
            reasons.append(str(refusal))
    return hoists, reasons


def _plan(allocation: Operation, loop: Operation | None) -> Hoist:
    """As far as is safe, which has to be out of `loop` if one is given."""
    enclosing = ops_around(allocation)
    loops = [*filter(is_loop, enclosing)]
    stops = loops[loops.index(loop) :] if loop in loops else loops or enclosing[:1]
    if not stops or (loop and loop not in loops):
        raise Declined(f"{_name(allocation.results[0])} is in a region that is isolated from the loop.")
    reached = None
    for outer in enclosing[: enclosing.index(stops[-1]) + 1]:
        try:
            needed = _leave(allocation, outer)
        except Declined:
            if reached is None:
                raise
            break
        if outer in stops:
            reached = outer, needed
    assert reached
    frees = _frees(allocation.results[0], reached[0])
    left = enclosing[: enclosing.index(reached[0]) + 1]
    may_leak = (
        not frees and not _is_on_stack(allocation) and any(_may_skip(outer, allocation) for outer in left)
    )
    return Hoist(allocation, *reached, frees, may_leak and _frees_buffers(allocation))


def _is_on_stack(allocation: Operation) -> bool:
    return any(origin.kind == "stack" for origin in memory_of(allocation).origins(allocation.results[0]))


def _is_conditional(outer: Operation, allocation: Operation) -> bool:
    inner = next(op for op in (allocation, *allocation.ancestors()) if op.parent is outer)
    return is_branching(outer) or inner.block is not inner.block.region.blocks[0]


def _may_skip(outer: Operation, allocation: Operation) -> bool:
    flow = outer.interface(RegionFlow)
    return _is_conditional(outer, allocation) or bool(
        flow and flow.repeats(outer) and not flow.trip_count(outer)
    )


@per_text
def _frees_buffers(root: Operation) -> bool:
    """If nothing does, that is left to MLIR's deallocation pass, which takes no input that frees."""
    lines = chunk_of(root).lines
    return any("memref.dealloc" in line[: code_end(line)] for line in lines if "memref.dealloc" in line)


def _leave(allocation: Operation, outer: Operation) -> list[Operation]:
    """The ops that have to come along when the allocation leaves `outer`."""
    buffer, flow = allocation.results[0], outer.interface(RegionFlow)
    name, where = _name(buffer), described(outer)
    if outer.has("HasParallelRegion") or (flow and flow.is_parallel(outer)):
        raise Declined(f"The iterations of {where} run in parallel, and each needs its own {name}.")
    if flow is None or not outer.interface(HandsOver):
        raise Declined(f"Nothing tells when or where {where} runs its region.")
    inner = next(op for op in (allocation, *allocation.ancestors()) if op.parent is outer)
    if flow.trip_count(outer) == 0 or not is_reachable(inner.block):
        raise Declined(f"The allocation of {name} never runs.")
    on_stack = _is_on_stack(allocation)
    if on_stack and outer.has("AutomaticAllocationScope"):
        has_scope = any(op.has("AutomaticAllocationScope") for op in outer.ancestors())
        if not flow.repeats(outer) or not has_scope:
            raise Declined(f"{name} is on the stack, and {where} is there to release it.")
    try:
        needed = needed_ahead(allocation.operands, outer)
    except Varies as varies:
        raise Declined(
            f"The size of {name} depends on {varies.use.name}, which is only known in {where}."
        ) from None
    for use in allocation.operands:
        size = IndexValues().linear(use)
        is_huge = max(size.values(), default=0) > _MODEST_SIZE
        is_guarded = _may_skip if is_huge else _is_conditional
        # A size is safe if it is made of those of buffers that exist, and of modest numbers.
        if (is_huge or not is_never_negative([(1, size)])) and is_guarded(outer, allocation):
            raise Declined(f"{described(outer, True)} may be what keeps {name} from a bad size {use.name}.")
    if on_stack and _may_skip(outer, allocation) and not _fits_any_stack(buffer):
        raise Declined(f"{described(outer, True)} may be what keeps {name} from overflowing the stack.")
    return needed


def _fits_any_stack(buffer: Value) -> bool:
    function = [*ops_around(buffer.op)][-1].block.region.op
    size = size_of(buffer).bytes
    is_recursive = any(
        op.has("CallOpInterface") and called_function(op) is function for op in function.walk()
    )
    return size is not None and size <= _SMALL_BYTES and not is_recursive


def _frees(buffer: Value, target: Operation) -> list[Operation]:
    """The ops that free the buffer. Declines unless all its life is in sight."""
    memory, name = memory_of(buffer.op), _name(buffer)
    for escape in memory.escapes(buffer):
        left = escape.use.op.block.region.op
        if escape.kind != "yielded" or is_loop(left) or not target.encloses(left):
            raise Declined(_escape_reason(name, escape))
    for alias in memory.derived(buffer):
        if alias.is_argument and alias.block.region.contains(buffer.op):
            raise Declined(f"{name} is passed on as {alias.name}, which may outlive the next allocation.")
    frees = []
    for op, _, _, freed in memory.frees(buffer):
        if op.results or len(op.operands) != 1 or len(known_effects(op) or ()) != 1:
            raise Declined(f"{name} is freed by {described(op)}, which cannot move with it.")
        if not (freed and memory.must_alias(freed, buffer)):
            raise Declined(f"{described(op, True)} may free {name} or another buffer.")
        frees.append(op)
    frees.sort(key=lambda op: op.operands[0].type != buffer.type)
    return frees


def _escape_reason(name: str, escape: Escape) -> str:
    by = described(escape.use.op)
    return {
        "returned": f"{name} is returned by {by}, so it has to be a buffer of its own.",
        "yielded": f"{name} is yielded by {by}, so it lives on after its region.",
        "stored": f"{name} is stored by {by}, so it may be used in a later iteration.",
        "converted": f"{name} is turned into another kind of value by {by}, whose uses cannot be followed.",
        "unknown": f"{name} is used by {by}, which may keep it or free it.",
    }[escape.kind]


def is_allocation(op: Operation) -> bool:
    if len(op.results) != 1 or not is_memref(op.results[0]) or op.regions:
        return False
    effects = known_effects(op) or ()
    return [(effect.kind, effect.target) for effect in effects] == [("allocate", op.results[0])]


def ops_around(op: Operation) -> list[Operation]:
    """The ops around `op` within its function, innermost first."""
    found = []
    for outer in op.ancestors():
        if outer.has("IsolatedFromAbove"):
            break
        found.append(outer)
    return found


def is_loop(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return op.has("LoopLikeOpInterface") or bool(flow and flow.repeats(op))


def is_branching(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return bool(flow and flow.branches)


def _name(buffer: Value) -> str:
    return buffer.name or "the buffer"
