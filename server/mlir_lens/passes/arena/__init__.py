"""Packs the buffers of static size of a function into one allocation for each memory space."""

from collections.abc import Sequence

from mlir_lens.analysis.memory.rounds import counters_of
from mlir_lens.interfaces.functions import returns_of
from mlir_lens.ir.affine import AffineExpr, Dim, combine
from mlir_lens.ir.attributes import AffineMapAttr, Attribute, IntegerAttr
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import I64, INDEX, IntegerType, MemRefType
from mlir_lens.passes.arena.candidates import threads_of
from mlir_lens.passes.arena.layout import Arena as Arena
from mlir_lens.passes.arena.layout import Slot as Slot
from mlir_lens.passes.arena.layout import layout_of as layout_of
from mlir_lens.passes.arena.layout import plan_arena as plan_arena
from mlir_lens.passes.dealloc.emission import erase_dealloc
from mlir_lens.passes.signatures.callers import editable_calls, editable_returns, is_function
from mlir_lens.passes.signatures.change import Parameter, change_call, change_function
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter


def pack_into_arenas(rewriter: Rewriter, function: Operation, from_caller: bool = False) -> Sequence[Arena]:
    """`from_caller` makes each arena a new last argument, which the calls in the file allocate.

    A lone buffer outside any loop is left as it is, unless the caller is to provide it.
    """
    arenas = [it for it in plan_arena(function) if from_caller or _gains(it, function)]
    calls = _calls_to_change(function) if from_caller and arenas else []
    entry = function.regions[0].blocks[0]
    with rewriter.together():
        if from_caller:
            blocks = [rewriter.at_start(entry).argument(_type_of(it), "arena") for it in arenas]
            added = [
                Parameter(block, {"llvm.align": _alignment(it)})
                for block, it in zip(blocks, arenas, strict=True)
            ]
            if added:
                change_function(rewriter, function, (), added)
        else:
            blocks = [_allocate_within(rewriter, function, arena) for arena in arenas]
        for block, arena in zip(blocks, arenas, strict=True):
            for dealloc in arena.deallocs:
                erase_dealloc(rewriter, dealloc)
            for slot in arena.slots:
                checkpoint()
                _take_view(rewriter, block, slot)
        for call in calls:
            given = [_allocate(rewriter.before(call), arena) for arena in arenas]
            change_call(rewriter, call, {}, given)
            after = rewriter.after(call)
            for block in given:
                ops.dealloc(after, block)
    return arenas


def _gains(arena: Arena, function: Operation) -> bool:
    return len(arena.slots) > 1 or any(slot.value.op.parent is not function for slot in arena.slots)


def _calls_to_change(function: Operation) -> list[Operation]:
    if not is_function(function):
        raise Declined(f"The signature of {function.name} cannot be changed.")
    editable_returns(function)
    return editable_calls(function)


def _type_of(arena: Arena) -> MemRefType:
    return MemRefType([arena.size], IntegerType(8), None, arena.space)


def _alignment(arena: Arena) -> Attribute:
    return IntegerAttr(arena.alignment, I64)


def _allocate(builder: Builder, arena: Arena) -> Value:
    return ops.alloc(builder, _type_of(arena), (), "arena", {"alignment": _alignment(arena)})


def _allocate_within(rewriter: Rewriter, function: Operation, arena: Arena) -> Value:
    """For as short a time as the function's blocks allow."""
    entry, *others = function.regions[0].blocks
    if others:
        block = _allocate(rewriter.at_start(entry, arena.slots[0].value.op), arena)
        for end in returns_of(function):
            ops.dealloc(rewriter.before(end), block)
        return block
    first, last = (entry.ancestor_of(op) for op in (arena.slots[0].value.op, arena.last_op))
    assert first and last
    block = _allocate(rewriter.before(first, arena.slots[0].value.op), arena)
    ops.dealloc(rewriter.before(last) if last.has("Terminator") else rewriter.after(last), block)
    return block


def _take_view(rewriter: Rewriter, block: Value, slot: Slot) -> None:
    allocation = slot.value.op
    builder, name = rewriter.before(allocation), derived(slot.value, "offset")
    offset: AffineExpr = 0
    counters: list[Value] = []
    for loop, stride in slot.strides:
        for counter, values in reversed([*zip(counters_of(loop), threads_of(loop), strict=True)]):
            number = combine("floordiv", combine("+", Dim(len(counters)), -values.start), values.step)
            offset, stride = combine("+", offset, combine("*", number, stride)), stride * len(values)
            counters.append(counter.value)
    if counters:
        applied = AffineMapAttr(len(counters), 0, [combine("+", offset, slot.offset)])
        shift = builder.value("affine.apply", counters, INDEX, {"map": applied}, name=name)
    else:
        shift = ops.constant(builder, IntegerAttr(slot.offset, INDEX), name)
    sizes = [use.value for use in allocation.operands if use.value]
    view = builder.value(
        "memref.view", [block, shift, *sizes], type_of(slot.value), name=slot.value.name or "unused"
    )
    rewriter.replace(allocation, [view])
