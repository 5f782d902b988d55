"""MLIR's `-cse`: merges ops that compute the same, and erases those that are unused."""

import struct
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from mlir_lens.interfaces.effects import Effect, MemoryEffects, declares_effects, known_effects
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import ArrayAttr, Attribute, ElementsAttr, FloatAttr, keyword_of
from mlir_lens.ir.dominance import block_dominates, reverse_postorder
from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.remembered import per_parse
from mlir_lens.ir.types import Type, element_of
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.rewriter import Rewriter

_PACKED_AS = {"f16": "e", "f32": "f", "f64": "d"}
_NO_NESTING = str.maketrans("", "", "[] \t\r\n")
_FLAGS = ("fastmath", "fastmathFlags", "overflowFlags")


class Redundancies(NamedTuple):
    """`merged` gives, for each op that goes, the earlier one whose results take its place."""

    merged: dict[Operation, Operation]
    unused: list[Operation]


def cse(rewriter: Rewriter, target: Operation) -> Redundancies:
    """For a valid function or module."""
    found = redundancies_in(target)
    with rewriter.together():
        for op, earlier in found.merged.items():
            for result, value in zip(op.results, earlier.results, strict=True):
                rewriter.replace_uses(result, value)
        gone = {*found.merged, *found.unused}
        for op in [*found.merged, *found.unused]:
            if gone.isdisjoint(op.ancestors()):
                rewriter.erase(op)
    return found


def redundancies_in(target: Operation) -> Redundancies:
    """What `cse` would do. It changes nothing."""
    search = _Search()
    for region in target.regions:
        search.region(region, {})
    return Redundancies(search.merged, search.unused)


def effects_within(op: Operation) -> list[Effect] | None:
    """Those of the op and its regions as MLIR's passes see them, or `None` if they see none declared."""
    own = known_effects(op) if declares_effects(op) else None
    if own is None:
        return None
    found = [*own]
    for inner in op.children if op.has("RecursiveMemoryEffects") else ():
        if (nested := effects_within(inner)) is None:
            return None
        found += nested
    return found


def is_removable(op: Operation, effects: list[Effect] | None) -> bool:
    """Whether the op could go if nothing used its results."""
    if effects is None or op.has("Terminator") or op.has("Symbol"):
        return False
    allocated = {it.target for it in effects if it.kind == "allocate" and isinstance(it.target, Value)}
    return all(it.kind == "read" or (it.target is not None and it.target in allocated) for it in effects)


def is_used(op: Operation) -> bool:
    """The terminator of a `vector.mask`, which the text leaves out, uses the results of the masked op."""
    is_masked = bool(op.results) and op.block.region.op.has("MaskingOpInterface")
    return is_masked or any(result.uses for result in op.results)


_Known = dict[Hashable, Operation]


class _Search:
    def __init__(self) -> None:
        self.merged: dict[Operation, Operation] = {}
        self.unused: list[Operation] = []
        self._replaced: dict[Value, Value] = {}
        # For each op that only reads, how many ops before it in its block may write.
        self._writes_before: dict[Operation, int] = {}

    def region(self, region: Region, known: _Known) -> None:
        """Leaves `known` as it found it."""
        blocks = region.blocks
        open_blocks: list[tuple[Block, list[tuple[Hashable, Operation | None]]]] = []
        for block in _down_the_dominator_tree(blocks[0]) if blocks[1:] else blocks:
            while open_blocks and not block_dominates(open_blocks[-1][0], block):
                _restore(known, open_blocks.pop()[1])
            open_blocks.append((block, self._block(block, known)))
        for _, shadowed in reversed(open_blocks):
            _restore(known, shadowed)

    def _block(self, block: Block, known: _Known) -> list[tuple[Hashable, Operation | None]]:
        shadowed, writes = [], 0
        for op in (op for op in block.ops if op.name):
            checkpoint()
            for region in op.regions:
                is_isolated = op.has("IsolatedFromAbove") or op.parsed.definition is None
                self.region(region, {} if is_isolated else known)
            effects = effects_within(op)
            writes += effects is None or any(effect.kind == "write" for effect in effects)
            if effects is None or op.has("Terminator"):
                continue
            if is_removable(op, effects) and not is_used(op):
                self.unused.append(op)
            elif _may_merge(op, effects):
                key = self._key(op, {})
                earlier = known.get(key)
                if earlier and (
                    not effects or (earlier.block is block and self._writes_before[earlier] == writes)
                ):
                    self.merged[op] = earlier
                    self._replaced.update(zip(op.results, earlier.results, strict=True))
                else:
                    shadowed.append((key, earlier))
                    known[key], self._writes_before[op] = op, writes
        return shadowed

    def _key(self, op: Operation, local: dict[Value, int]) -> Hashable:
        """`local` numbers the values that are defined within the op that is being compared."""
        values = (self._replaced.get(value, value) for value in map(value_of, op.operands))
        operands: list[Hashable] = [local.get(value, value) for value in values]
        if op.has("Commutative"):
            operands.sort(key=hash)
        bodies = []
        for block in (block for region in op.regions for block in region.blocks):
            _number(local, block.arguments)
            body: list[Hashable] = [block.region.index, tuple(value.type for value in block.arguments)]
            for inner in block.ops:
                if inner.operands or inner.regions or not inner.has("Terminator"):
                    body.append(self._key(inner, local))
                    _number(local, inner.results)
            bodies.append(tuple(body))
        return _essence(op), tuple(operands), tuple(bodies)


def _number(local: dict[Value, int], values: Iterable[Value]) -> None:
    for value in values:
        local[value] = len(local)


def _restore(known: _Known, shadowed: list[tuple[Hashable, Operation | None]]) -> None:
    for key, earlier in reversed(shadowed):
        if earlier:
            known[key] = earlier
        else:
            del known[key]


def _down_the_dominator_tree(entry: Block) -> Iterator[Block]:
    children: dict[Block, list[Block]] = {}
    order = reverse_postorder(entry)
    for number, block in enumerate(order[1:]):
        parent = next(order[at] for at in range(number, -1, -1) if block_dominates(order[at], block))
        children.setdefault(parent, []).append(block)
    pending = [entry]
    while pending:
        yield (block := pending.pop())
        pending += children.get(block, [])[::-1]


def _may_merge(op: Operation, effects: list[Effect]) -> bool:
    if any(len(region.blocks) > 1 for region in op.regions) or op.has("Symbol"):
        return False
    only_reads = all(effect.kind == "read" for effect in effects)
    return not effects or (only_reads and (op.interface(MemoryEffects) is not None or bool(op.regions)))


@per_parse
def _essence(op: Operation) -> Hashable:
    """All that counts of an op but its operands and regions, whatever the spelling."""
    attributes = {
        name: _normalised(value) for name, value in op.attributes.items() if not _is_default(name, value)
    }
    sizes = tuple(
        (name, at.stop - at.start) for name, at in sorted(op.parsed.segments.items()) if at.stop > at.start
    )
    return op.name, frozenset(attributes.items()), tuple(op.parsed.result_types), sizes


def _is_default(name: str, value: Attribute) -> bool:
    if name == "in_bounds" and isinstance(value, ArrayAttr):
        return all(item.text == "false" for item in value.items)
    return name == "operandSegmentSizes" or (name in _FLAGS and keyword_of(value) == "none")


def _normalised(value: Attribute) -> Hashable:
    if isinstance(value, FloatAttr) and value.type:
        return _number_in(value.literal, value.type), value.type
    if isinstance(value, ElementsAttr) and value.type and value.keyword == "dense" and '"' not in value.body:
        words = value.body.translate(_NO_NESTING)
        numbers = [_number_in(word, element_of(value.type)) for word in words.split(",")]
        return tuple(numbers[:1] if len(set(numbers)) == 1 else numbers), value.type
    return value.text


def _number_in(word: str, type_: Type) -> Hashable:
    code = _PACKED_AS.get(type_.text)
    if code and word.startswith("0x") and len(word) <= 2 + 2 * struct.calcsize(code):
        return bytes.fromhex(word[2:].zfill(2 * struct.calcsize(code)))
    try:
        return struct.pack(f">{code or 'd'}", float(word)) if code or "." in word else word
    except (ValueError, OverflowError):
        return word
