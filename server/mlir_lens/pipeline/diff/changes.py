"""The ops that were added, removed and changed between two programs."""

from typing import NamedTuple

from mlir_lens.ir.attributes import ArrayAttr, Attribute, ElementsAttr
from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.diff.contents import resources_of
from mlir_lens.pipeline.diff.matching import Matching, Program
from mlir_lens.pipeline.diff.sequences import longest_increasing


class Counts(NamedTuple):
    added: int = 0
    removed: int = 0
    changed: int = 0

    def __str__(self) -> str:
        parts = [f"{count:,} {word}" for word, count in self._asdict().items() if count]
        return ", ".join(parts) or "no change"


class Changes:
    """An op has changed if its own text, its operands or its place have. Its regions count by themselves.

    `added`, `changed` and `moved` hold ops of the new side, and `removed` those of the old.
    """

    def __init__(self, old: Program, new: Program) -> None:
        self.old, self.new = old, new
        self.matching = Matching(old, new)
        self.partner = self.matching.partner
        # A value whose op was replaced, and the one that took its place, each under the other.
        self._successions: dict[Value, Value] = {}
        self._spelled_apart: dict[tuple[int, int], bool] = {}
        blobs = resources_of(old.chunk)
        self._changed_blobs = {key for key, it in resources_of(new.chunk).items() if blobs.get(key, it) != it}
        self.removed = [op for op in old.ops if not self.partner(op) and not self._is_implied(op)]
        self.added = [op for op in new.ops if not self.partner(op) and not self._is_implied(op)]
        self.moved = self._moved()
        self.changed = [
            op for op in new.ops if (was := self.partner(op)) and (self._differs(was, op) or op in self.moved)
        ]
        if _module_header(old) != _module_header(new):
            (
                self.removed if new.module.is_root else self.added if old.module.is_root else self.changed
            ).insert(0, old.module if new.module.is_root else new.module)

    @property
    def counts(self) -> Counts:
        return Counts(len(self.added), len(self.removed), len(self.changed))

    def counterpart(self, value: Value) -> Value | None:
        """The same value on the other side, or the one that stands in its place."""
        return self.matching.image(value) or self._successions.get(value)

    def _is_implied(self, op: Operation) -> bool:
        """Whether the other side only leaves the op unsaid, as custom syntax does with an empty yield."""
        block = self.partner(op.block)
        if block:
            return op.has("Terminator") and not op.operands and block.terminator is None
        parent = op.block.region.op
        other = self.partner(parent)
        return other is not None and parent.parsed.generic and not (other.parsed.generic or other.regions)

    def _moved(self) -> set[Operation]:
        """The fewest ops that must have moved for the others to be in their old order."""
        places = {op: place for place, op in enumerate(self.old.ops)}
        stayed: dict[Block, dict[int, Operation]] = {}
        moved = set()
        for op in self.new.ops:
            checkpoint()
            if was := self.partner(op):
                if self.partner(op.block) is was.block:
                    stayed.setdefault(op.block, {})[places[was]] = op
                else:
                    moved.add(op)
        for ops in stayed.values():
            if (order := [*ops]) != sorted(order):
                moved.update(ops[place] for place in ops.keys() - longest_increasing(order))
        return moved

    def _differs(self, old: Operation, new: Operation) -> bool:
        checkpoint()
        if len(old.operands) != len(new.operands):
            return True
        pairs = zip(old.operands, new.operands, strict=True)
        # Each operand is looked at, since each may tell of a succession.
        if False in [self._is_same_value(ours.value, theirs.value) for ours, theirs in pairs]:
            return True
        if new.parsed.successors and self._targets(old) != [*map(self.partner_of_block, self._targets(new))]:
            return True
        if self._changed_blobs and any(
            isinstance(it, ElementsAttr) and it.body in self._changed_blobs for it in new.attributes.values()
        ):
            return True
        if old.parsed.generic != new.parsed.generic and old.parsed.understood and new.parsed.understood:
            return _differs_across_forms(old, new)
        contents = self.old.content[old], self.new.content[new]
        if contents[0] != contents[1] and contents not in self._spelled_apart:
            self._spelled_apart[contents] = self._differ_only_by_alias(old, new)
        return contents[0] != contents[1] and not self._spelled_apart[contents]

    def _differ_only_by_alias(self, old: Operation, new: Operation) -> bool:
        """A module's dump has aliases, and a function's has none."""
        ours, theirs = self.old.contents, self.new.contents
        if old.regions or ours.uses_alias(old) == theirs.uses_alias(new):
            return False
        return ours.stripped(old) == theirs.stripped(new)

    def partner_of_block(self, block: Block | None) -> Block | None:
        return block and self.partner(block)

    def _targets(self, op: Operation) -> list[Block | None]:
        return [op.block.region.block_named(label) for label in op.parsed.successors]

    def _is_same_value(self, old: Value | None, new: Value | None) -> bool:
        if old is None or new is None:
            return old is new
        if (known := self.counterpart(new)) or self.counterpart(old):
            return known is old
        self._successions[old], self._successions[new] = new, old
        return True


def _module_header(program: Program) -> int | None:
    """A plain `module` says nothing, since MLIR supplies one where there is none."""
    return program.contents.of(program.module) if program.module.attributes else None


def _differs_across_forms(old: Operation, new: Operation) -> bool:
    """MLIR prints invalid IR in the generic form. The two forms spell some attributes differently."""
    types = [[it.type and it.type.text for it in op.results] for op in (old, new)]
    shared = ((it, new.attributes[key]) for key, it in old.attributes.items() if key in new.attributes)
    return types[0] != types[1] or any(_kinds(a) == _kinds(b) and a.text != b.text for a, b in shared)


def _kinds(attribute: Attribute) -> list[type]:
    return [
        type(it) for it in (attribute, *(attribute.items[:1] if isinstance(attribute, ArrayAttr) else ()))
    ]
