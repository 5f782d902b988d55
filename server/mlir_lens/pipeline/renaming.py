"""An op's lines with other names in them, for showing beside a text that uses those names."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.syntax.tokens import names_on


class OwnRows(NamedTuple):
    """The rows of a chunk on which an op's own text stands, and those of its blocks' labels."""

    op: Operation
    rows: list[int]


def rows_of(ops: Sequence[Operation], row: int = 0) -> Iterator[OwnRows]:
    """For `ops` and all within them, in text order. `row` is where the region around `ops` opens."""
    for op in ops:
        start = first = row + op.offset
        own: list[int] = []
        for region in op.regions:
            opening = first + region.offset
            own += range(start, opening + 1)
            for label in filter(None, (block.label for block in region.blocks)):
                own += range(opening + label.offset, opening + label.offset + label.height + 1)
            start = opening + region.height
        yield OwnRows(op, [*own, *range(start, first + op.height + 1)])
        for region in op.regions:
            for block in region.blocks:
                yield from rows_of(block.ops, first + region.offset)


def group_name(value: Value) -> str:
    """`%x` for `%x#1`."""
    return value.name.partition("#")[0]


def names_of(op: Operation, name_for: Callable[[Value], str]) -> dict[str, str]:
    """The new name of each value that the op defines or uses, under its old one."""
    names = {it.name: name_for(it.value) for it in op.operands if it.value}
    # A group is defined by its bare name, and an operand of that name is its first member.
    for value in (*op.arguments, *op.results):
        if value.name and (value.name == group_name(value) or value.name.endswith("#0")):
            names[group_name(value)] = name_for(value).partition("#")[0]
    return names


def with_names(line: str, names: dict[str, str]) -> str:
    pieces, column = [], 0
    for text, (start, end) in names_on([line], 0):
        if text in names:
            pieces += [line[column : start.column], names[text]]
            column = end.column
    return "".join([*pieces, line[column:]])
