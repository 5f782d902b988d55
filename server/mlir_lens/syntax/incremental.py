"""After some lines change, re-reads the statements on them and fits the new ones into the tree.

It starts in the innermost block that holds the change, and moves out a level only if the block's
structure changed. Regions that the change left alone move to the new ops as they are.
"""

from bisect import bisect_left
from math import inf
from typing import NamedTuple

from mlir_lens.ir.nodes import Block, Operation, Region
from mlir_lens.ir.scopes import Relinked
from mlir_lens.syntax.lexical import next_token, starts_statement
from mlir_lens.syntax.reader import Reader, RowColumn, TooMuchToRead
from mlir_lens.text.buffer import LineChange


class TreeChange(NamedTuple):
    """Some ops of `block` were replaced."""

    block: Block
    links: Relinked


class _Level(NamedTuple):
    """A block whose region holds the whole change, and the row where that region opens."""

    block: Block
    base: int


def reread(reader: Reader, change: LineChange, most_lines: float) -> TreeChange:
    """`reader.lines` already has the new text. Raises TooMuchToRead, and then leaves the tree in pieces."""
    reader.most_statements = reader.statements_read + most_lines
    levels = _enclosing_blocks(reader.root, change)
    while True:
        level = levels.pop()
        result = _Splice(reader, level, change, most_lines).attempt(reuse=True)
        if result:
            reader.most_statements = inf
            _grow_ancestors(level.block.region, change.growth)
            return result


def _first_ending_at_or_after(ops: list[Operation], offset: int) -> int:
    return bisect_left(ops, offset, key=lambda op: op.offset + op.height)


def _enclosing_blocks(root: Operation, change: LineChange) -> list[_Level]:
    levels = [_Level(root.regions[0].blocks[0], 0)]
    while True:
        block, base = levels[-1]
        index = _first_ending_at_or_after(block.ops, change.first - base)
        op = block.ops[index] if index < len(block.ops) else None
        inner = _block_holding(op, base + op.offset, change) if op and op.is_read else None
        if inner is None:
            return levels
        levels.append(inner)


def _first_offset(region: Region) -> int:
    starts = (first for block in region.blocks for first in (block.label, *block.ops[:1]) if first)
    return next((first.offset for first in starts), region.height)


def _block_holding(op: Operation, row: int, change: LineChange) -> _Level | None:
    for region in op.regions:
        base = row + region.offset
        if base < change.first and change.old_end <= base + region.height:
            # An op that is not understood tells its regions from other braces by their first line.
            if not op.parsed.understood and change.first <= base + _first_offset(region):
                return None
            for block in reversed(region.blocks):
                label = block.label
                if label is None or base + label.offset + label.height < change.first:
                    return None if label and label.parsed.problem else _Level(block, base)
                if base + label.offset < change.old_end:
                    return None
    return None


class _Splice:
    def __init__(self, reader: Reader, level: _Level, change: LineChange, most_lines: float) -> None:
        self._most_lines = most_lines
        self._reader = reader
        self._block, self._base = level
        self._change = change
        self._ops = self._block.ops
        self._first = self._first_affected()
        # The first old op that may survive.
        self._stop = bisect_left(
            self._ops, change.old_end - self._base, self._first, key=lambda op: op.offset
        )

    def attempt(self, reuse: bool) -> TreeChange | None:
        reader, block = self._reader, self._block
        reader.reusable = self._untouched_regions() if reuse else {}
        before = {region: (region.op, region.arguments) for region in reader.reusable.values()}
        try:
            new, end = reader.read_run(block, self._end_of(self._first - 1), self._meets_old_op)
        finally:
            reader.reusable = {}
        if not self._meets_old_op(*end):
            if not self._ends_block(end):
                return None
            self._stop = len(self._ops)
        old = self._ops[self._first : self._stop]
        if sum(op.height + 1 for op in old if op.is_read) > self._most_lines:
            raise TooMuchToRead
        if not new and len(old) == len(self._ops) and not block.label and not block.region.op.is_root:
            return None
        kept = {
            region: before[region] for op in new if op.is_read for region in op.regions if region in before
        }
        if any(op.has("IsolatedFromAbove") != r.op.has("IsolatedFromAbove") for r, (op, _) in kept.items()):
            return self.attempt(reuse=False)
        self._ops[self._first : self._stop] = new
        _shift_following(block, self._first + len(new), self._change.growth)
        arguments = {region: values for region, (_, values) in kept.items()}
        return TreeChange(block, reader.scopes.replace(block.region, old, new, arguments))

    def _first_affected(self) -> int:
        """The first op on a changed line, or the one before if it may now end elsewhere."""
        index = _first_ending_at_or_after(self._ops, self._change.first - self._base)
        if index:
            lines, previous = self._reader.lines, self._ops[index - 1]
            following = next_token(lines, *self._end_of(index - 1), len(lines))
            doubtful = previous.is_read and (
                previous.parsed.problem or (previous.name and not previous.parsed.understood)
            )
            if doubtful or not starts_statement(lines, *following, len(lines)):
                return index - 1
        return index

    def _end_of(self, index: int) -> RowColumn:
        if index >= 0:
            op = self._ops[index]
            return self._base + op.offset + op.height, op.end_column
        if label := self._block.label:
            return self._base + label.offset + label.height, label.end_column
        region = self._block.region
        return self._base, 0 if region.op.is_root else region.column + 1

    def _moved(self, offset: int, column: int) -> RowColumn:
        return self._base + offset + self._change.growth, column

    def _meets_old_op(self, row: int, column: int) -> bool:
        while self._stop < len(self._ops):
            start = self._moved(self._ops[self._stop].offset, self._ops[self._stop].column)
            if start >= (row, column):
                return start == (row, column)
            self._stop += 1
        return False

    def _ends_block(self, place: RowColumn) -> bool:
        region = self._block.region
        if region.op.is_root:
            return True
        following = region.blocks[region.blocks.index(self._block) + 1 :]
        if following and (label := following[0].label):
            return place == self._moved(label.offset, label.column)
        return place == self._moved(region.height, region.end_column)

    def _untouched_regions(self) -> dict[int, Region]:
        found = {}
        for op in self._ops[self._first : self._stop]:
            for region in op.regions if op.is_read else ():
                opening = self._base + op.offset + region.offset
                if not _starts_below_its_brace(region):
                    continue
                if opening + region.height < self._change.first:
                    found[opening] = region
                elif opening + 1 >= self._change.old_end:
                    found[opening + self._change.growth] = region
        return found


def _starts_below_its_brace(region: Region) -> bool:
    entry = region.blocks[0] if region.blocks else None
    first = entry and (entry.label or next(iter(entry.ops), None))
    return bool(first and first.offset)


def _shift_following(block: Block, index: int, growth: int) -> None:
    """Move the ops from `index` on, and the blocks after this one."""
    if not growth:
        return
    region = block.region
    region.height += growth
    for op in block.ops[index:]:
        op.offset += growth
    for later in region.blocks[region.blocks.index(block) + 1 :]:
        later.label = later.label and later.label._replace(offset=later.label.offset + growth)
        for op in later.ops:
            op.offset += growth


def _grow_ancestors(region: Region, growth: int) -> None:
    while growth:
        op = region.op
        op.height += growth
        if op.is_root:
            return
        for later in op.regions[region.index + 1 :]:
            later.offset += growth
        siblings = op.block.ops
        index = bisect_left(siblings, (op.offset, op.column), key=lambda other: (other.offset, other.column))
        _shift_following(op.block, index + 1, growth)
        region = op.block.region
