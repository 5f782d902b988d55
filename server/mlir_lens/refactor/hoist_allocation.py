"""Hoist an allocation out of a loop.

Moves an allocation in front of the outermost loop that it can safely leave, and its `dealloc` behind that
loop, so that all iterations share one buffer. It passes through `scf.if` and the like, and takes along the
constants and pure ops that give its sizes. On a loop, it hoists every allocation that can leave that loop.
It never leaves a parallel loop, and is declined if the size varies, if the buffer outlives its iteration,
is stored or is given to an op that we cannot see into, or if anything but a plain `dealloc` may free it.

Before:

    func.func @blur(%image: memref<8x64xf32>, %zero: f32) {
      affine.for %row = 0 to 8 {
        // One row at a time.
        %line = $0memref.alloc() : memref<64xf32>
        linalg.fill ins(%zero : f32) outs(%line : memref<64xf32>)
        %first = affine.load %line[0] : memref<64xf32>
        affine.store %first, %image[%row, 0] : memref<8x64xf32>
        memref.dealloc %line : memref<64xf32>
      }
      return
    }

After:

    func.func @blur(%image: memref<8x64xf32>, %zero: f32) {
      // One row at a time.
      %line = memref.alloc() : memref<64xf32>
      affine.for %row = 0 to 8 {
        linalg.fill ins(%zero : f32) outs(%line : memref<64xf32>)
        %first = affine.load %line[0] : memref<64xf32>
        affine.store %first, %image[%row, 0] : memref<8x64xf32>
      }
      memref.dealloc %line : memref<64xf32>
      return
    }
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mlir_lens.analysis.index_values import IndexValues, is_never_negative
from mlir_lens.analysis.memory.facts import Escape
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.buffers import HandsOver, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.ir.dominance import is_reachable
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.refactor.action import Declined, Offer, described
from mlir_lens.refactor.toolkit.editing import insert_after, insert_before
from mlir_lens.refactor.toolkit.motion import Motion, Varies, needed_ahead
from mlir_lens.refactor.toolkit.statements import written_type
from mlir_lens.syntax.layout import tokens
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


class Hoist(NamedTuple):
    """`allocation` can stand before `target`, behind the ops `needed`, with one of `frees` after it."""

    allocation: Operation
    target: Operation
    needed: Sequence[Operation]
    frees: Sequence[Operation]


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if _is_allocation(op):
        if any(map(_is_loop, _enclosing(op))) or _branches(op.block.region.op):
            yield _offer(document, [op], None)
    elif _is_loop(op) and (allocations := allocations_in(op)):
        yield _offer(document, allocations, op)


def allocations_in(op: Operation) -> list[Operation]:
    return [*filter(_is_allocation, op.walk())]


def loop_hoists(allocations: Iterable[Operation]) -> list[Hoist]:
    """The hoists of those allocations that can safely leave a loop. For a function, see `allocations_in`."""
    hoists, _ = _plan_all(allocations, None)
    return [hoist for hoist in hoists if _is_loop(hoist.target)]


def hoisting_edits(document: Document, hoists: Sequence[Hoist]) -> list[TextEdit]:
    """For hoists within one function."""
    if not hoists:
        return []
    motion = Motion(document, hoists[0].allocation)
    # An op that several allocations need goes as far as the first target, which is also the outermost.
    targets: dict[Operation, Operation] = {}
    for hoist in sorted(hoists, key=lambda hoist: hoist.target.span.start):
        for op in [*hoist.needed, hoist.allocation]:
            targets.setdefault(op, hoist.target)
    moved = [
        insert_before(document, targets[op], [motion.take_to(op, targets[op].block.region)])
        for op in sorted(targets, key=lambda op: op.span.start)
    ]
    freed = [insert_after(document, h.target, [_single_free(motion, h)]) for h in reversed(hoists) if h.frees]
    # Between two loops, the first one's buffers are freed before the second one's are allocated.
    return [*freed, *moved, *motion.edits()]


def _offer(document: Document, allocations: Sequence[Operation], loop: Operation | None) -> Offer:
    hoists, reasons = _plan_all(allocations, loop)
    moved = [hoist.allocation for hoist in hoists] or allocations
    what = _name(moved[0].results[0]) if len(moved) == 1 else f"{len(moved)} allocations"
    if not hoists:
        return Offer(f"Hoist {what}", reason=reasons[0])
    target = hoists[0].target
    where = described(target) if loop is None or target is not loop else "this loop"
    is_one_place = all(hoist.target is target for hoist in hoists)
    title = f"Hoist {what} out of {where if is_one_place else 'their loops'}"
    return Offer(title, partial(hoisting_edits, document, hoists))


def _plan_all(allocations: Iterable[Operation], loop: Operation | None) -> tuple[list[Hoist], list[str]]:
    hoists, reasons = [], []
    for allocation in allocations:
        try:
            hoists.append(_plan(allocation, loop))
        except Declined as refusal:
            reasons.append(str(refusal))
    return hoists, reasons


def _plan(allocation: Operation, loop: Operation | None) -> Hoist:
    """As far as is safe, which has to be out of `loop` if one is given."""
    enclosing = _enclosing(allocation)
    loops = [*filter(_is_loop, enclosing)]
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
    return Hoist(allocation, *reached, _frees(allocation.results[0], reached[0]))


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
    on_stack = any(origin.kind == "stack" for origin in memory_of(outer).origins(buffer))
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
    sizes = IndexValues()
    unchecked = next(
        (use for use in allocation.operands if not is_never_negative([(1, sizes.linear(use))])), None
    )
    is_conditional = flow.branches or inner.block is not inner.block.region.blocks[0]
    if unchecked and (is_conditional or (on_stack and flow.repeats(outer) and not flow.trip_count(outer))):
        raise Declined(f"{described(outer, True)} may be what keeps {name} from a bad size {unchecked.name}.")
    return needed


def _frees(buffer: Value, target: Operation) -> list[Operation]:
    """The ops that free the buffer. Declines unless all its life is in sight."""
    memory, name = memory_of(buffer.op), _name(buffer)
    for escape in memory.escapes(buffer):
        left = escape.use.op.block.region.op
        if escape.kind != "yielded" or _is_loop(left) or not target.encloses(left):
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
    frees.sort(key=lambda op: (op.operands[0].type != buffer.type, op.shape.generic))
    if frees and frees[0].operands[0].type != buffer.type and frees[0].shape.generic:
        raise Declined(f"{name} is freed under another type by an op in generic form.")
    return frees


def _single_free(motion: Motion, hoist: Hoist) -> str:
    """The one statement that takes the place of all the frees."""
    buffer = hoist.allocation.results[0]
    kept, *others = hoist.frees
    for other in others:
        motion.drop(other)
    retyped = []
    if kept.operands[0].type != buffer.type:
        *_, stated = (span for kind, span in tokens(kept) if kind == "type")
        retyped.append(TextEdit(stated, written_type(motion.document, buffer)))
    return motion.take(kept, {kept.operands[0]: motion.name_of(buffer)}, retyped)


def _escape_reason(name: str, escape: Escape) -> str:
    by = described(escape.use.op)
    return {
        "returned": f"{name} is returned by {by}, so it has to be a buffer of its own.",
        "yielded": f"{name} is yielded by {by}, so it lives on after its region.",
        "stored": f"{name} is stored by {by}, so it may be used in a later iteration.",
        "converted": f"{name} is turned into another kind of value by {by}, whose uses cannot be followed.",
        "unknown": f"{name} is used by {by}, which may keep it or free it.",
    }[escape.kind]


def _is_allocation(op: Operation) -> bool:
    if len(op.results) != 1 or not is_memref(op.results[0]) or op.regions:
        return False
    effects = known_effects(op) or ()
    return [(effect.kind, effect.target) for effect in effects] == [("allocate", op.results[0])]


def _enclosing(op: Operation) -> list[Operation]:
    """The ops around `op` within its function, innermost first."""
    found = []
    for outer in op.ancestors():
        if outer.has("IsolatedFromAbove"):
            break
        found.append(outer)
    return found


def _is_loop(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return op.has("LoopLikeOpInterface") or bool(flow and flow.repeats(op))


def _branches(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return bool(flow and flow.branches)


def _name(buffer: Value) -> str:
    return buffer.name or "the buffer"
