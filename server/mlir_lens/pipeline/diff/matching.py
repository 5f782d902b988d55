"""Finds, for each op of one program, the same op in another.

Passes keep most ops in order, so each block is first aligned as a sequence. That cannot tell equal ops
apart, such as a model's constants, and misses ops that moved. Both are then put right by following operands
forwards and uses backwards.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from mlir_lens.ir.nodes import Block, Operation, Region, Value, walk
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.diff.contents import Contents
from mlir_lens.pipeline.diff.sequences import aligned
from mlir_lens.syntax.chunk import Chunk

_Part = TypeVar("_Part", Operation, Block)
_ROUNDS = 3
_MOST_CANDIDATES = 3


class Program:
    """One side of a comparison: its ops in text order, and three numbers for each.

    Ops have equal `content` if their own text is the same, equal `whole` if their regions are too, and
    equal `history` if they are also computed in the same way from the function's arguments.
    """

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self.module = chunk.module
        self.contents = Contents(chunk)
        self.ops: list[Operation] = []
        self.content: dict[Operation, int] = {}
        self.whole: dict[Operation, int] = {}
        self.history: dict[Operation | Block, int] = {}
        self._read_inside(self.module)

    def _read_inside(self, parent: Operation) -> list[int]:
        wholes, history = [], self.history
        for region in parent.regions:
            for block in region.blocks:
                for op in ops_of(block):
                    checkpoint()
                    self.ops.append(op)
                    whole = self.content[op] = self.contents.of(op)
                    if op.regions:
                        whole = hash((whole, *self._read_inside(op)))
                    self.whole[op] = whole
                    used = [(history.get(v.owner), v.index) for it in op.operands if (v := it.value)]
                    history[op] = hash((whole, *used))
                    wholes.append(whole)
                wholes.append(0)
        return wholes


def ops_of(block: Block) -> list[Operation]:
    """Without aliases and resources. Text that could not be read counts as an op."""
    return [op for op in block.ops if op.name or op.parsed.problem]


class Matching:
    def __init__(self, old: Program, new: Program) -> None:
        self.old, self.new = old, new
        self._partners: dict[Any, Any] = {}
        self._pair(old.module, new.module)
        for _ in range(_ROUNDS):
            if not self._follow_operands() | self._follow_uses():
                break

    def partner(self, part: _Part) -> _Part | None:
        """The same op or block on the other side."""
        return self._partners.get(part)

    def image(self, value: Value | None) -> Value | None:
        """The same value on the other side."""
        if value is None or (other := self._partners.get(owner := value.owner)) is None:
            return None
        if isinstance(owner, Operation):
            return other.results[value.index] if len(other.results) == len(owner.results) else None
        return other.arguments[value.index] if len(other.arguments) == len(owner.arguments) else None

    def _link(self, old: _Part, new: _Part) -> None:
        self._partners[old], self._partners[new] = new, old

    def _pair(self, old: Operation, new: Operation) -> None:
        self._link(old, new)
        for old_region, new_region in zip(old.regions, new.regions, strict=False):
            for old_block, new_block in self._aligned_blocks(old_region, new_region):
                self._link(old_block, new_block)
                self._pair_ops(self._free(ops_of(old_block)), self._free(ops_of(new_block)))
            # Blocks were merged or split, so the ops that are left may be in any of them.
            if len(old_region.blocks) != len(new_region.blocks):
                olds, news = (
                    [op for it in side.blocks for op in it.ops] for side in (old_region, new_region)
                )
                self._pair_aligned(self._free(_movable(olds)), self._free(_movable(news)))

    def _free(self, ops: Sequence[Operation]) -> list[Operation]:
        return [op for op in ops if op not in self._partners]

    def _aligned_blocks(self, old: Region, new: Region) -> Iterator[tuple[Block, Block]]:
        def keys(side: Program, blocks: list[Block]) -> list[tuple[Hashable, ...]]:
            wholes = [tuple([side.whole[op] for op in ops_of(block)]) for block in blocks]
            return [(len(it.arguments), w[-1:], hash(w)) for it, w in zip(blocks, wholes, strict=True)]

        yield from zip(old.blocks[:1], new.blocks[:1], strict=False)
        olds, news = old.blocks[1:], new.blocks[1:]
        if olds and news:
            yield from ((olds[a], news[b]) for a, b in aligned(keys(self.old, olds), keys(self.new, news)))

    def _pair_ops(self, olds: list[Operation], news: list[Operation]) -> None:
        checkpoint()
        if olds and olds[0].block.region.op.has("SymbolTable"):
            symbols = {(op.name, op.symbol): op for op in olds if op.symbol is not None}
            for op in news:
                if same := symbols.pop((op.name, op.symbol or ""), None):
                    self._pair(same, op)
            olds, news = self._free(olds), self._free(news)
        if [self.old.whole[op] for op in olds] == [self.new.whole[op] for op in news]:
            for old, new in zip(olds, news, strict=True):
                self._pair(old, new)
            return
        pairs = self._pair_aligned(olds, news)
        # What is left between two pairs may have been wrapped in a loop, or taken out of one.
        for (a, b), (a_end, b_end) in pairwise([(-1, -1), *pairs, (len(olds), len(news))]):
            left, right = olds[a + 1 : a_end], news[b + 1 : b_end]
            if left and right and any(op.regions and op.symbol is None for op in left + right):
                self._pair_aligned(_movable(left), _movable(right))

    def _pair_aligned(self, olds: list[Operation], news: list[Operation]) -> list[tuple[int, int]]:
        def keys(side: Program, ops: list[Operation]) -> list[tuple[Hashable, ...]]:
            return [(_kind(op), side.content[op], ~side.whole[op]) for op in ops]

        pairs = aligned(keys(self.old, olds), keys(self.new, news))
        for a, b in pairs:
            if olds[a] not in self._partners and news[b] not in self._partners:
                self._pair(olds[a], news[b])
        return pairs

    def _pair_instead(self, old: Operation, new: Operation) -> None:
        for outer in filter(None, (old, new, self.partner(old), self.partner(new))):
            for op in outer.walk():
                for part in (op, *(block for region in op.regions for block in region.blocks)):
                    self._partners.pop(self._partners.pop(part, None), None)
        self._pair(old, new)

    def _agreeing_operands(self, old: Operation, new: Operation) -> int:
        pairs = zip(old.operands, new.operands, strict=False)
        return sum([self.image(theirs.value) is ours.value for ours, theirs in pairs])

    def _is_exact(self, old: Operation | None, new: Operation | None) -> bool:
        if old is None or new is None or self.old.content[old] != self.new.content[new]:
            return False
        return self._agreeing_operands(old, new) == len(new.operands)

    def _suggested_by_uses(self, new: Operation) -> Iterator[Operation]:
        """For each use of the op, the op whose result stands there on the old side."""
        for result in new.results:
            for use in result.uses:
                user = self._partners.get(use.op)
                if user and len(user.operands) == len(use.op.operands):
                    value = user.operands[use.index].value
                    if value and isinstance(value.owner, Operation):
                        yield value.owner

    def _likeness(self, old: Operation | None, new: Operation | None) -> int:
        if old is None or new is None:
            return -1
        score = (self.old.content[old] == self.new.content[new]) + (
            self.old.whole[old] == self.new.whole[new]
        )
        for ours, theirs in zip(old.operands, new.operands, strict=False):
            if (was := ours.value) and (now := theirs.value):
                history = self.old.history.get(was.owner)
                is_alike = history is not None and history == self.new.history.get(now.owner)
                score += is_alike or self.image(now) is was
        return score

    def _follow_operands(self) -> bool:
        """Pair the ops that say the same and have the same operands, wherever they stand."""
        loose: dict[Hashable, deque[Operation]] = {}
        for old in self.old.ops:
            checkpoint()
            if not self._is_exact(old, self.partner(old)):
                key = self.old.content[old], _home(old), *[it.value for it in old.operands]
                loose.setdefault(key, deque()).append(old)
        has_changed = False
        for new in self.new.ops if loose else ():
            checkpoint()
            home, images = _home(new), [self.image(it.value) for it in new.operands]
            candidates = loose.get((self.new.content[new], home and self.partner(home), *images))
            while candidates and self._is_exact(candidates[0], self.partner(candidates[0])):
                candidates.popleft()
            if candidates and not self._is_exact(self.partner(new), new):
                old = candidates[0]
                if self._evidence(old, new) > max(
                    self._evidence(self.partner(new), new), self._evidence(old, self.partner(old))
                ):
                    self._pair_instead(candidates.popleft(), new)
                    has_changed = True
        return has_changed

    def _evidence(self, old: Operation | None, new: Operation | None) -> int:
        if old is None or new is None:
            return -1
        return self._likeness(old, new) + (old in self._suggested_by_uses(new))

    def _follow_uses(self) -> bool:
        """Where no use agrees with an op's partner, take the op that they do agree with."""
        has_changed = False
        for new in reversed(self.new.ops):
            checkpoint()
            current = self.partner(new)
            if not new.results or (current and current in self._suggested_by_uses(new)):
                continue
            for old, _ in Counter(self._suggested_by_uses(new)).most_common(_MOST_CANDIDATES):
                if old.name != new.name or old not in self.old.content:
                    continue
                rival = self.partner(old)
                to_beat = max(self._likeness(current, new), self._likeness(old, rival))
                if self._likeness(old, new) >= to_beat and not (
                    rival and old in self._suggested_by_uses(rival)
                ):
                    self._pair_instead(old, new)
                    has_changed = True
                    break
        return has_changed


def _kind(op: Operation) -> Hashable:
    """Ops of one kind may be one op that was changed. Any two constants would be too many."""
    if op.operands or op.regions:
        return op.name
    return op.name, *[result.type and result.type.text for result in op.results]


def _home(op: Operation) -> Block | None:
    """The block, for an op whose operands do not say which it is, or that cannot leave its block."""
    return op.block if not op.operands or op.has("Terminator") else None


def _movable(ops: list[Operation]) -> list[Operation]:
    return [op for op in walk(ops) if op.name and not op.has("Terminator")]
