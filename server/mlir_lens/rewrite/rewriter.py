"""Changes the IR of a document in place. Passes are written against this.

    builder = rewriter.before(op)                   also after, at_start and at_end
    size = builder.value("arith.constant", [], INDEX, {"value": IntegerAttr(4, INDEX)}, name="size")
    builder.put(other)                              moves an op there
    rewriter.set_operand(use, size)                 also replace_uses
    rewriter.update(op, results=[...], ...)         other operands, results, arguments or attributes
    rewriter.erase(op)                              also replace
    text_edits(rewriter)                            from `edits.py`, once at the end

Analyses of the document follow each change. The text does not, so the document has to be a private copy.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Block, Label, Operand, Operation, Region, Value
from mlir_lens.ir.parsed import Named, Parsed
from mlir_lens.ir.scopes import base_name, lookup
from mlir_lens.ir.terms import surely_differ
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.builder import Builder, Operands
from mlir_lens.rewrite.names import Names, naming_scope, stem_of
from mlir_lens.rewrite.printing.composing import Composer
from mlir_lens.rewrite.tree import Anchor, EditedTree, Spot, Step, by_order
from mlir_lens.rewrite.updates import Update
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.incremental import TreeChange
from mlir_lens.text.buffer import TextBuffer

# Far less than lies between two ops of the source.
_RANK_STEP = 1 << 32


class Rewriter:
    """`notify` is told of each change to the tree that was read from `buffer`."""

    def __init__(self, buffer: TextBuffer, notify: Callable[[Sequence[TreeChange]], None]) -> None:
        self.buffer = buffer
        self.tree = EditedTree()
        self._notify = notify
        self._undo: list[Step] = []
        # For each step, the op that it changed or the op around that.
        self._changed: list[Operation] = []
        self._open_groups = 0
        self._gone: list[Value] = []
        self._rebound: list[Operand] = []
        self._names: dict[Operation, Names] = {}
        self._names_by_block: dict[Block, Names] = {}
        self._composers: dict[Chunk, Composer] = {}
        self._composers_by_block: dict[Block, Composer] = {}

    def before(self, op: Operation, near: Operation | None = None) -> Builder:
        """Its ops go above the op's comments. If the op is then erased, the last takes its very place."""
        return Builder(self, near or op, partial(self._put_beside, op, False))

    def after(self, op: Operation, near: Operation | None = None) -> Builder:
        last = op

        def put(new: Operation) -> None:
            nonlocal last
            self._put_beside(last, True, new)
            last = new

        return Builder(self, near or op, put)

    def at_start(self, block: Block, near: Operation | None = None) -> Builder:
        near = near or block.region.op
        return self.before(block.ops[0], near) if block.ops else self.at_end(block, near)

    def at_end(self, block: Block, near: Operation | None = None) -> Builder:
        """In front of the terminator, if the block has one."""

        def put(op: Operation) -> None:
            if end := block.terminator:
                self._put_beside(end, False, op)
            else:
                self._put(op, block, len(block.ops), Anchor("end", block))

        return Builder(self, near or block.region.op, put)

    def after_definition(self, value: Value, near: Operation | None = None) -> Builder:
        return self.at_start(value.block, near) if value.is_argument else self.after(value.op, near)

    def entry_block(self, region: Region) -> Block:
        """`{}` has no block until it is asked for."""
        return region.blocks[0] if region.blocks else self.append_block(region)

    def append_block(self, region: Region, stem: str = "") -> Block:
        """`update` gives it arguments. A branch names it by its `label.name`."""
        block = Block(region)
        self.tree.new.add(block)
        if region.blocks:
            taken = {other.label.name for other in region.blocks if other.label}
            names = (f"^{stem or 'bb'}{number}" for number in range(len(region.blocks), 2 * len(taken) + 3))
            block.label = Label(
                Parsed(next(name for name in names if name not in taken)), region.height, 0, 0, 0
            )
            block.label = self.label_for(block, (), False)
        self.take(self.tree.set_blocks(region, [*region.blocks, block]), region.op)
        return block

    def erase(self, op: Operation) -> None:
        """Its comments stay. Nothing may use its results once the change is complete."""
        self.expect_unused(op.results)
        self.take(self.tree.place(op, None), op.block.region.op)

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        """A new value that takes the place of a result should be made with that result's `name`."""
        with self.together():
            for result, value in zip(op.results, values, strict=True):
                self.replace_uses(result, value)
            self.erase(op)

    def set_operand(self, use: Operand, value: Value) -> None:
        """For a value of the same type. `update` takes any."""
        if surely_differ(use.stated_type, value.type):
            raise ValueError(f"{use!r} takes {use.stated_type}, not {value.type}")
        if use.value is not value:
            self._rebound.append(use)
            self.take(self.tree.bind(use, value), use.op)

    def replace_uses(self, old: Value, new: Value, where: Callable[[Operand], bool] = lambda _: True) -> None:
        with self.together():
            for use in [*filter(where, old.uses)]:
                self.set_operand(use, new)

    def update(
        self,
        op: Operation,
        *,
        name: str = "",
        operands: Operands | None = None,
        results: Sequence[Value] | None = None,
        arguments: Mapping[Block, Sequence[Value]] = {},
        attributes: Mapping[str, Attribute | None] = {},
        regions: Sequence[Region] | None = None,
        successors: Sequence[str] | None = None,
        respell: bool = False,
    ) -> None:
        """Change an op where it stands. What is not given stays, and so does all text that still holds.

        `operands` by name replace just those groups, and an attribute of `None` goes. `results` and
        `arguments` list the values that stay and new ones from `Builder.argument`; use `together` to move
        the uses of those that go. `respell` writes the op as MLIR 22 does.
        """
        with self.together():
            Update(self, op, name, operands, results, arguments, attributes, regions, successors).run(respell)

    def rename(self, value: Value, name: str) -> None:
        """`name` is a stem or a wanted name, as for a builder. A group of results is renamed whole."""
        name = name if name[0] == "%" else self.names(value.op).fresh(name)
        base = base_name(value.name)
        group = (
            [it for it in value.op.results if base_name(it.name) == base] if "#" in value.name else [value]
        )
        with self.together():
            for member in group:
                self.take(self.tree.rename(member, name + member.name[len(base) :]), value.op)

    def is_erased(self, op: Operation) -> bool:
        return not self.tree.is_in_tree(op)

    def is_new(self, op: Operation) -> bool:
        return op in self.tree.new

    def names(self, op: Operation) -> Names:
        """Those of the function that is `op` or holds it."""
        is_scope = op.has("IsolatedFromAbove")
        names = None if is_scope else self._names_by_block.get(op.block)
        if names is None:
            scope = naming_scope(op)
            names = self._names.get(scope) or self._names.setdefault(scope, Names(scope))
            if not is_scope:
                self._names_by_block[op.block] = names
        return names

    def location_of(self, op: Operation) -> str:
        """`loc(…)` after a blank, or nothing."""
        location = "" if op.is_root else self.tree.text_of(op).location
        return location and f" {location[location.index('loc', location.rfind('//') + 1) :]}"

    def lend_location(self, op: Operation, argument: Value) -> None:
        """For an argument that is yet to be added, and that takes the op's place."""
        if location := self.location_of(op):
            self.tree.argument_locations[argument] = location[1:]

    @contextmanager
    def together(self) -> Iterator[None]:
        """Makes several changes one, with the IR free to be invalid in between. Ask no analysis within."""
        self._open_groups += 1
        try:
            yield
        finally:
            self._open_groups -= 1
        self._complete()

    @property
    def mark(self) -> int:
        """How far the rewriter has come, for `undo`, `changed_since` and `as_it_was`."""
        return len(self._undo)

    def changed_since(self, mark: int) -> Sequence[Operation]:
        """The ops that changed, or whose blocks did."""
        return self._changed[mark:]

    def undo(self, mark: int = 0) -> None:
        self._take_back(mark)
        del self._changed[mark:]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Takes back all that was done within if that ends in an exception."""
        mark = self.mark
        try:
            yield
        except BaseException:
            self.undo(mark)
            raise

    @contextmanager
    def as_it_was(self, mark: int) -> Iterator[None]:
        """For asking analyses about an earlier state."""
        redo = self._take_back(mark)
        try:
            yield
        finally:
            self._undo += [step() for step in reversed(redo)]
            self._restore()

    # The rest serves the builder, `Update` and the printer.

    def take(self, undo: Step, changed: Operation) -> None:
        """Records a step that the tree has just taken."""
        self._undo.append(undo)
        self._changed.append(changed)
        self._complete()

    def expect_unused(self, values: Sequence[Value]) -> None:
        self._gone += values

    def composer_for(self, op: Operation) -> Composer:
        composer = None if op.is_root else self._composers_by_block.get(op.block)
        if composer is None:
            chunk = chunk_of(op)
            composer = self._composers.setdefault(chunk, Composer(chunk, self.tree.text_of))
            if not op.is_root:
                self._composers_by_block[op.block] = composer
        return composer

    def label_for(
        self, block: Block, arguments: Sequence[Value], is_named_by_op: bool, is_needed: bool = False
    ) -> Label | None:
        old = block.label
        if is_named_by_op or not (old or arguments or is_needed):
            return None
        parsed = Parsed(old.name if old else "^bb0")
        parsed.region_arguments = [[Named(slot, value.type) for slot, value in enumerate(arguments)]]
        parsed.aliases_used = old.parsed.aliases_used if old else frozenset()
        return (
            old._replace(parsed=parsed)
            if old
            else Label(parsed, 0, block.region.column, 0, block.region.column)
        )

    def _put_beside(self, other: Operation, follows: bool, op: Operation) -> None:
        anchor = self.tree.anchors.get(other) or Anchor("after" if follows else "before", other)
        if op is not other:
            self._put(
                op, other.block, bisect_left(other.block.ops, other.order, key=by_order) + follows, anchor
            )

    def _put(self, op: Operation, block: Block, index: int, anchor: Anchor) -> None:
        is_same_region = op.block.region is block.region
        offset = op.offset if is_same_region else op.line - block.region.line
        spot = Spot(block, _rank_at(block, index), offset, anchor)
        with self.together():
            if op not in self.tree.loose:
                self._changed.append(op.block.region.op)
                self._undo.append(self.tree.place(op, None))
            self.take(self.tree.place(op, spot), op)
            self._rebound += op.operands

    def _complete(self) -> None:
        if self._open_groups:
            return
        self._open_groups += 1
        try:
            self._settle_names()
        finally:
            self._open_groups -= 1
        gone, self._gone = self._gone, []
        for value in gone:
            if value.uses and (
                self.is_erased(value.op) or value not in (*value.op.results, *value.op.arguments)
            ):
                raise AssertionError(f"{value.name} is gone, but {value.uses[0].op!r} still uses it")
        self._notify([*self.tree.take_changes()])
        checkpoint()

    def _settle_names(self) -> None:
        tree = self.tree
        uses, self._rebound = self._rebound, []
        for value in (use.value for use in uses if use.value and not use.value.name):
            for result in value.op.results:
                if not result.name:
                    self.rename(result, "result" if result.uses else "unused")
        while tree.unnamed:
            pending, tree.unnamed = tree.unnamed, {}
            # Of two that clash, a new op gives way.
            for value, is_outermost in sorted(pending.items(), key=lambda entry: entry[0].owner in tree.new):
                checkpoint()
                if _starts_a_name(value) and not self._define(value, is_outermost):
                    self.rename(value, stem_of(value, "value"))
        for use in uses:
            # Only an op that we do not know can have a region that hides an outer name.
            hides = (
                not use.op.block.region.op.parsed.understood
                and use.value
                and use.value.block is not use.op.block
            )
            if hides and use.value and lookup(use.op.block.region, use.name) not in (use.value, None):
                self.rename(use.value, stem_of(use.value, "value"))
                self._settle_names()

    def _define(self, value: Value, is_outermost: bool) -> bool:
        """False if the name clashes. What moved along with a region was already checked against that."""
        name, region = base_name(value.name), value.block.region
        names, holder = self.names(region.op), region.names.get(name)
        if holder not in (None, value) or names.repeats_outer_name(value):
            return False
        if is_outermost and names.is_repeated_within(value):
            return False
        if holder is None:
            region.names[name] = value
            names.note(name, region)
        return True

    def _take_back(self, mark: int) -> list[Step]:
        redo = []
        for step in reversed(self._undo[mark:]):
            checkpoint()
            redo.append(step())
        del self._undo[mark:]
        self._gone, self._rebound = [], []
        self._restore()
        return redo

    def _restore(self) -> None:
        """The names of a state that the tree has been in need no check."""
        pending, self.tree.unnamed = self.tree.unnamed, {}
        for value in filter(_starts_a_name, pending):
            value.block.region.names.setdefault(base_name(value.name), value)
        self._notify([*self.tree.take_changes()])


def _starts_a_name(value: Value) -> bool:
    return bool(value.name) and value.name.partition("#")[2] in ("", "0")


def _rank_at(block: Block, index: int) -> int | Fraction:
    """An order between those of the ops on either side, which may be in the blocks beside this one."""
    ops, blocks = block.ops, block.region.blocks
    low = ops[index - 1].order if index else None
    high = ops[index].order if index < len(ops) else None
    if len(blocks) > 1 and None in (low, high):
        at = blocks.index(block)
        low = next((it.ops[-1].order for it in blocks[:at][::-1] if it.ops), None) if low is None else low
        high = next((it.ops[0].order for it in blocks[at + 1 :] if it.ops), None) if high is None else high
    if low is None:
        return 0 if high is None else high - _RANK_STEP * _RANK_STEP // 2
    if high is None or high - low > 2 * _RANK_STEP:
        return low + _RANK_STEP
    return (low + high) // 2 if high - low >= 4 else Fraction(low + high, 2)
