"""Proves that a function's memref result can be a buffer that its caller allocates."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from mlir_lens.analysis.memory.effects import Memory
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.program import memory_of, visible_callee
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import (
    argument_attributes,
    called_function,
    has_body,
    is_public,
    returns_of,
)
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import Attribute, IntegerAttr, keyword_of
from mlir_lens.ir.dominance import is_available, reaches
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.signatures.change import before_cast
from mlir_lens.rewrite.declined import Declined, described

_DEEPEST_CALL = 8
_HOW_IT_ESCAPES = {
    "stored": "is stored by {}",
    "converted": "can be reached through what {} makes of it",
    "unknown": "is used by {}, and may be kept or still be in use at the return",
}


class ReturnedBuffer(NamedTuple):
    """`given` has, for each return, the operand that holds the buffer: the return's own, or its cast's.

    Either the out-param takes the place of the allocations, or reshapes of them, in `replaced`, or each
    return copies to it and then frees its value in `freed`. `attributes` are for the caller's allocation.
    """

    type: MemRefType
    given: Sequence[Operand]
    attributes: Mapping[str, Attribute]
    replaced: Sequence[Value] = ()
    freed: Sequence[Value] = ()


def returned_buffer(returned: Sequence[Operand]) -> ReturnedBuffer:
    """`returned` is one result's operand of each return. Raises Declined."""
    memory, given = memory_of(returned[0].op), [*map(before_cast, returned)]
    if len({use.type for use in given}) > 1 or not _is_plain(given[0]):
        given = [*returned]
    type_, name = given[0].type, returned[0].name
    assert isinstance(type_, MemRefType)
    sources = {use: _sources(memory, use) for use in returned}
    replaced = [*dict.fromkeys(_as_allocated(memory, use) for use in given)]
    allocations = [*map(before_reshape, replaced)]
    if _can_replace(memory, allocations):
        if is_public(returned[0].op.block.region.op):
            # A caller that we cannot see may pass a buffer that does not live as long as this one did.
            _require_no_escape(memory, allocations)
        return ReturnedBuffer(type_, given, _attributes([value.op for value in allocations]), replaced)
    if not _is_plain(given[0]):
        lacks = "has a layout that a new buffer would not have" if type_.ranked else "has no rank"
        raise Declined(f"{name} {lacks}, so a caller cannot allocate it.")
    for use in returned:
        _require_no_escape(memory, sources[use])
        _require_not_freed(memory, sources[use], use)
    attributes = _attributes([*_allocations_behind(memory, returned, type_)])
    freed = [_to_free(memory, use, end.op) for use, end in zip(given, returned, strict=True)]
    return ReturnedBuffer(type_, given, attributes, freed=freed)


def before_reshape(value: Value) -> Value:
    """The buffer that the value is in another shape, if that can be undone. Else the value."""
    op = value.defining_op
    if op is None or op.name not in ("memref.collapse_shape", "memref.expand_shape"):
        return value
    source = value_of(op.operands[0])
    return source if _is_plain(op.operands[0]) and _is_plain(value) else value


def _is_plain(use: Operand | Value) -> bool:
    return isinstance(use.type, MemRefType) and use.type.ranked and use.type.layout is None


def _in_text_order(origins: frozenset[Origin]) -> list[Origin]:
    return sorted(
        origins, key=lambda o: ((o.source.op if isinstance(o.source, Value) else o.source).span, o.name)
    )


def _sources(memory: Memory, use: Operand) -> list[Value]:
    """The heap allocations that a returned value may be. No other result may be one of them."""
    origins, sources = memory.origins(value_of(use)), []
    for origin in _in_text_order(origins):
        if origin.kind in ("argument", "global") or not isinstance(origin.source, Value):
            subject = f"{use.name} {'is' if len(origins) == 1 else 'may be'}"
            raise Declined(
                f"{'The result is' if origin.name == use.name else subject} the {origin.kind} {origin.name}, "
                "and writes to a copy would no longer reach it."
            )
        if origin.kind == "stack":
            raise Declined(f"{use.name} may be on the stack, which ends with the function.")
        if origin.kind == "unknown":
            raise Declined(
                f"{use.name} comes from {described(origin.source.op)}, and may not be a new buffer."
            )
        sources.append(origin.source)
    for other in filter(is_memref, use.op.operands):
        if other is not use and not origins.isdisjoint(memory.origins(value_of(other))):
            both = (
                f"{use.name} is returned twice"
                if other.value is use.value
                else f"{other.name} may share {use.name}"
            )
            raise Declined(f"{both}, and a write through one result would no longer show in the other.")
    if not sources:
        raise Declined(f"{use.name} is never allocated.")
    return sources


def _can_replace(memory: Memory, allocations: Sequence[Value]) -> bool:
    """Whether each call runs one of them, once, and returns it. Then the caller may as well run it."""
    blocks = [value.block for value in allocations]
    if any(
        value.is_argument or value.op.name != "memref.alloc" or value.op.segment("symbolOperands")
        for value in allocations
    ):
        return False
    if any(reaches(block, block) for block in blocks):
        return False
    if any(first is second or reaches(first, second) for first, second in permutations(blocks, 2)):
        return False
    for value in allocations:
        places = {escape.use.index for escape in memory.escapes(value) if escape.kind == "returned"}
        if len(places) > 1 or any(memory.frees(value)):
            return False
    return True


def _is_only_read(use: Operand, depth: int = 0) -> bool:
    """By the function that it is passed to, which keeps nothing of it."""
    callee = called_function(use.op) if use.op.has("CallOpInterface") and depth < _DEEPEST_CALL else None
    if callee is None:
        return False
    if visible_callee(use.op):
        escapes = memory_of(callee).escapes(callee.regions[0].arguments[use.index])
        return all(_is_only_read(it.use, depth + 1) for it in escapes if it.loses_track)
    stated = argument_attributes(callee, use.index)
    is_declared = keyword_of(stated.get("bufferization.access")) == "read" or "llvm.readonly" in stated
    # MLIR's runtime library has a function of such a name for each kind of buffer.
    return not has_body(callee) and (
        is_declared or (callee.symbol or "").startswith(("printMemref", "verifyMemRef"))
    )


def _require_no_escape(memory: Memory, sources: Sequence[Value]) -> None:
    for escape in (escape for source in sources for escape in memory.escapes(source) if escape.loses_track):
        if _is_only_read(escape.use):
            continue
        raise Declined(f"{escape.use.name} {_HOW_IT_ESCAPES[escape.kind].format(described(escape.use.op))}.")


def _block_in(function: Operation, op: Operation) -> Block:
    return next(outer for outer in (op, *op.ancestors()) if outer.parent is function).block


def _require_not_freed(memory: Memory, sources: Sequence[Value], use: Operand) -> None:
    end = use.op.block
    for free in (free.op for source in sources for free in memory.frees(source)):
        block = _block_in(end.region.op, free)
        if block is end or reaches(block, end):
            raise Declined(f"{use.name} may have been freed by {described(free)}.")


def _views_between(memory: Memory, value: Value) -> bool:
    """Whether the value may be a view of its allocation, and not that very memref."""
    found = [value]
    for reached in found:
        for handover in memory.incoming(reached):
            if handover.relation != "same":
                return True
            if (source := value_of(handover.operand)) not in found:
                found.append(source)
    return False


def _allocations_behind(
    memory: Memory, returned: Sequence[Operand], type_: MemRefType
) -> Iterator[Operation]:
    """Through calls too. Each has to hold just what a buffer of this type would."""
    uses = [*returned]
    for use in uses:
        for source in _sources(memory, use):
            made = source.type
            assert isinstance(made, MemRefType)
            if (made.element, made.space) != (type_.element, type_.space):
                raise Declined(f"{use.name} has another element type or memory space than {source.name}.")
            is_whole = type_.is_static and made.element_count == type_.element_count
            if not is_whole and _views_between(memory, value_of(use)):
                raise Declined(f"{use.name} may be only a part of {source.name}.")
            if callee := visible_callee(source.op):
                uses += [u for end in returns_of(callee) if (u := end.operands[source.index]) not in uses]
            elif source.op.name == "memref.alloc":
                yield source.op
            else:
                raise Declined(
                    f"{use.name} comes from {described(source.op)}, for which memref.alloc cannot stand in."
                )


def _allocation_at(memory: Memory, value: Value, end: Operation) -> Value | None:
    """The allocation that the value surely lies in, if that runs once and can be named at `end`."""
    origin = memory.sole_origin(value)
    source = origin.source if origin else None
    if isinstance(source, Value) and is_available(source, end) and not reaches(source.block, source.block):
        return source
    return None


def _as_allocated(memory: Memory, use: Operand) -> Value:
    """The allocation, where loops and branches only hand it on to the operand. Else the operand's value."""
    value = value_of(use)
    source = _allocation_at(memory, value, use.op)
    return source if source and source.type == value.type and not _views_between(memory, value) else value


def _to_free(memory: Memory, use: Operand, end: Operation) -> Value:
    """A view must not be freed, so its allocation is."""
    value = value_of(use)
    if freed := _allocation_at(memory, value, end) if _views_between(memory, value) else value:
        return freed
    raise Declined(f"{use.name} is a view of a buffer that cannot be named at the return, to free it there.")


def _alignment(allocation: Operation) -> int:
    stated = allocation.attributes.get("alignment")
    return stated.value if isinstance(stated, IntegerAttr) else 0


def _attributes(allocations: Sequence[Operation]) -> Mapping[str, Attribute]:
    """All their attributes, and the strictest alignment."""
    ordered = sorted(allocations, key=_alignment)
    return {
        name: value
        for op in ordered
        for name, value in op.attributes.items()
        if name != "operandSegmentSizes"
    }
