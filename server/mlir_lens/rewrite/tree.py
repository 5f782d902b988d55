"""The few steps by which a tree is changed. Each keeps uses and names linked, and can be taken back."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from operator import attrgetter
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Block, Label, Operand, Operation, Region, Value
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.scopes import Relinked, base_name
from mlir_lens.rewrite.printing.forms import OpText, Pieces, SourceForms, label_pieces
from mlir_lens.syntax.incremental import TreeChange
from mlir_lens.syntax.layout import label_span
from mlir_lens.text.positions import Span

# Makes a change, and returns the step that takes it back.
Step = Callable[[], "Step"]
by_order = attrgetter("order")


class Anchor(NamedTuple):
    """Where in the source the text of a new or moved op goes: beside an op's, or at the end of a block."""

    side: Literal["before", "after", "end"]
    target: Operation | Block


class Spot(NamedTuple):
    """Where an op stands. With no `anchor` that is where the source has it."""

    block: Block
    rank: int | Fraction | None
    offset: int
    anchor: Anchor | None


class Parts(NamedTuple):
    """All of an op that `Rewriter.update` can change. With no `text` it is as the source has it."""

    parsed: Parsed
    text: OpText | None
    operands: Sequence[Operand]
    results: Sequence[Value]
    regions: Sequence[Region]


class SourceLabel(NamedTuple):
    span: Span
    pieces: Pieces


class EditedTree:
    """Besides the tree itself, it keeps what the printer needs to tell it from the source."""

    def __init__(self) -> None:
        self._source_forms = SourceForms()
        self.texts: dict[Operation, OpText] = {}
        self.anchors: dict[Operation, Anchor] = {}
        # Ops that stand in no block: erased ones, and new ones that have not been put anywhere.
        self.loose: set[Operation] = set()
        self.new: set[Operation | Region | Block] = set()
        self.argument_locations: dict[Value, str] = {}
        # The next four may hold more than has changed, since taking a step back leaves them as they are.
        self.respelled: set[Operation] = set()
        self.source_ops: dict[Block, list[Operation]] = {}
        self.source_labels: dict[Block, SourceLabel | None] = {}
        self.regrown: set[Region] = set()
        # What has happened since the last `take_changes`.
        self.unnamed: dict[Value, bool] = {}
        self._changes: dict[Block, Relinked] = {}

    def text_of(self, op: Operation) -> OpText:
        return self.texts.get(op) or self._source_forms.text_of(op)

    def is_in_tree(self, op: Operation) -> bool:
        while not op.is_root and op not in self.loose:
            op = op.block.region.op
        return op.is_root

    def place(self, op: Operation, spot: Spot | None) -> Step:
        """With no `spot` the op is taken out, and keeps its `block` so that it still has a line."""
        old = None if op in self.loose else Spot(op.block, op.rank, op.offset, self.anchors.pop(op, None))
        within = [*op.walk()] if op.regions else [op]
        if old:
            ops = self._ops_of(old.block)
            del ops[bisect_left(ops, op.order, key=by_order)]
            self.loose.add(op)
            self._unlink(op.block, within, op.results)
        if spot:
            op.block, op.rank, op.offset, anchor = spot
            if anchor:
                self.anchors[op] = anchor
            ops = self._ops_of(spot.block)
            ops.insert(bisect_left(ops, op.order, key=by_order), op)
            self.loose.remove(op)
            self._link(op.block, within, op.results)
            self.unnamed.update((value, False) for value in _defined_within(within))
        return partial(self.place, op, old)

    def bind(self, use: Operand, value: Value | None) -> Step:
        old, change = use.value, self._change(use.op.block)
        if old:
            old.uses.remove(use)
            change.values.add(old)
        if value:
            value.uses.append(use)
            change.values.add(value)
            use.name = value.name
        use.value = value
        change.rebound.add(use.op)
        self.respelled.add(use.op)
        return partial(self.bind, use, old)

    def refit(self, op: Operation, parts: Parts) -> Step:
        old = Parts(op.parsed, self.texts.pop(op, None), op.operands, op.results, op.regions)
        dropped = [inner for region in op.regions if region not in parts.regions for inner in _ops_in(region)]
        gained = [inner for region in parts.regions if region not in op.regions for inner in _ops_in(region)]
        self._unlink(op.block, [op, *dropped], op.results)
        op.parsed, text, op.operands, op.results, op.regions = parts
        op.name = op.parsed.name
        if text:
            self.texts[op] = text
        for index, value in enumerate(op.results):
            value.owner, value.index = op, index
        self._link(op.block, [op, *gained], op.results)
        self.respelled.add(op)
        return partial(self.refit, op, old)

    def set_arguments(self, block: Block, arguments: Sequence[Value], label: Label | None) -> Step:
        self._keep_label(block)
        old, owner = (block.arguments, block.label), block.region.op
        self._unlink(owner.block, [], block.arguments, block.region)
        block.arguments, block.label = arguments, label
        for index, value in enumerate(arguments):
            value.owner, value.index = block, index
        self._link(owner.block, [], arguments)
        self._note_update(owner)
        return partial(self.set_arguments, block, *old)

    def set_blocks(self, region: Region, blocks: list[Block]) -> Step:
        """Blocks that come or go are empty and have no arguments."""
        old, region.blocks = region.blocks, blocks
        self.regrown.add(region)
        self._note_update(region.op)
        return partial(self.set_blocks, region, old)

    def rename(self, value: Value, name: str) -> Step:
        old = value.name
        if value.is_argument:
            self._keep_label(value.block)
        _undefine(value, value.block.region)
        value.name = name
        self.unnamed[value] = True
        for use in value.uses:
            use.name = name
        self.respelled.update([value.op, *(use.op for use in value.uses)])
        return partial(self.rename, value, old)

    def take_changes(self) -> Iterator[TreeChange]:
        """All that went comes first, so that an op which only moved ends up known."""
        changes, self._changes = self._changes, {}
        for block, (removed, _, _, values) in changes.items():
            if removed:
                yield TreeChange(block, Relinked([*dict.fromkeys(removed)], [], set(), values))
        for block, (_, added, rebound, values) in changes.items():
            if self.is_in_tree(block.region.op):
                added = [op for op in dict.fromkeys(added) if self.is_in_tree(op)]
                yield TreeChange(block, Relinked([], added, set(filter(self.is_in_tree, rebound)), values))

    def _change(self, block: Block) -> Relinked:
        return self._changes.get(block) or self._changes.setdefault(block, Relinked([], [], set(), set()))

    def _note_update(self, op: Operation) -> None:
        change = self._change(op.block)
        change.removed.append(op)
        change.added.append(op)
        self.respelled.add(op)

    def _ops_of(self, block: Block) -> list[Operation]:
        if block not in self.source_ops and block not in self.new:
            self.source_ops[block] = [*block.ops]
        return block.ops

    def _keep_label(self, block: Block) -> None:
        if block not in self.source_labels and block not in self.new:
            self.source_labels[block] = block.label and SourceLabel(label_span(block), label_pieces(block))

    def _unlink(
        self, block: Block, ops: list[Operation], defined: Sequence[Value], region: Region | None = None
    ) -> None:
        change = self._change(block)
        change.removed.extend(ops)
        change.values.update(defined)
        for op in ops:
            for use in op.operands:
                if use.value:
                    use.value.uses.remove(use)
                    change.values.add(use.value)
        for value in defined:
            _undefine(value, region or block.region)
            self.unnamed.pop(value, None)

    def _link(self, block: Block, ops: list[Operation], defined: Sequence[Value]) -> None:
        change = self._change(block)
        change.added.extend(ops)
        for op in ops:
            for use in op.operands:
                if value := use.value:
                    value.uses.append(use)
                    change.values.add(value)
                    if use.name != value.name:
                        use.name = value.name
                        self.respelled.add(op)
        for value in defined:
            self.unnamed[value] = True


def _undefine(value: Value, region: Region) -> None:
    name = base_name(value.name)
    if region.names.get(name) is value:
        del region.names[name]


def _ops_in(region: Region) -> Iterator[Operation]:
    return (inner for block in region.blocks for op in block.ops for inner in op.walk())


def _defined_within(ops: Iterable[Operation]) -> Iterator[Value]:
    for region in (region for op in ops for region in op.regions):
        for block in region.blocks:
            yield from block.arguments
            yield from (value for op in block.ops for value in op.results)
