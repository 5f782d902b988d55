"""The tree of ops, regions and blocks, and the values that link them.

An op's `offset` counts lines from the line where its region opens, and a region's from the line
where its op starts. Columns are absolute. A rewrite changes no position: a moved op still tells where
its text is, and a new op has the position of the op that it was made for. So order comes from `order`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from mlir_lens.ir.attributes import Attribute, StringAttr
from mlir_lens.ir.dependencies import Table
from mlir_lens.ir.interface import Interface, implementations_of
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.parsed import Named, Parsed
from mlir_lens.ir.types import Type
from mlir_lens.text.positions import Position, Span

if TYPE_CHECKING:
    from fractions import Fraction

_Interface = TypeVar("_Interface", bound=Interface)
_Result = TypeVar("_Result")
_AFTER_ALL = 1 << 256


class Value:
    """A result or a block argument.

    `name` is `%x`, `%x#1` in a group of results, or empty. Where the definition states no type, as
    in an unknown op, `type` is that of the first use that states one.
    """

    __slots__ = ("index", "name", "owner", "type", "uses")

    def __init__(self, name: str, type_: Type | None, owner: Operation | Block, index: int) -> None:
        self.name = name
        self.type = type_
        self.owner = owner
        self.index = index
        self.uses: list[Operand] = []

    @property
    def defining_op(self) -> Operation | None:
        return self.owner if isinstance(self.owner, Operation) else None

    @property
    def op(self) -> Operation:
        """The op that has this value as a result, or as an argument of one of its blocks."""
        owner = self.owner
        return owner if isinstance(owner, Operation) else owner.region.op

    @property
    def block(self) -> Block:
        owner = self.owner
        return owner if isinstance(owner, Block) else owner.block

    @property
    def is_argument(self) -> bool:
        return isinstance(self.owner, Block)

    @property
    def is_tensor(self) -> bool:
        return self.type is not None and self.type.is_tensor

    def __repr__(self) -> str:
        return self.name


class Operand:
    """One use of a value. `value` is `None` while the name is undefined."""

    __slots__ = ("index", "name", "op", "value")

    def __init__(self, op: Operation, index: int, name: str) -> None:
        self.op = op
        self.index = index
        self.name = name
        self.value: Value | None = None

    @property
    def stated_type(self) -> Type | None:
        return self.op.parsed.operands[self.index].type

    @property
    def type(self) -> Type | None:
        return self.stated_type or (self.value.type if self.value else None)

    @property
    def is_tensor(self) -> bool:
        """Whether this uses a defined tensor."""
        return self.value is not None and self.value.is_tensor

    @property
    def role(self) -> str | None:
        """The name that ODS gives to this operand."""
        segments = self.op.parsed.segments
        return next((name for name, at in segments.items() if at.start <= self.index < at.stop), None)

    def __repr__(self) -> str:
        return f"{self.name} in {self.op!r}"


class Operation:
    """A statement. The root of a chunk is a module that is not in the text, and has no `block`."""

    __slots__ = (
        "block",
        "column",
        "end_column",
        "height",
        "is_read",
        "is_root",
        "name",
        "offset",
        "operands",
        "parsed",
        "rank",
        "regions",
        "results",
    )
    block: Block
    parsed: Parsed
    operands: Sequence[Operand]
    results: Sequence[Value]
    regions: Sequence[Region]

    def __init__(self, name: str, offset: int, column: int, height: int, end_column: int) -> None:
        self.name = name
        self.offset = offset
        self.column = column
        self.height = height
        self.end_column = end_column
        self.is_root = False
        # False for a function whose text nothing has needed yet. Using `parsed` or `regions` reads it.
        self.is_read = True
        # The order that a rewrite gave to the op, if it put it anywhere.
        self.rank: int | Fraction | None = None

    @property
    def order(self) -> int | Fraction:
        """Grows from each op of a region to the next. There is room for new ops between any two."""
        return (self.offset << 96) + (self.column << 64) if self.rank is None else self.rank

    @property
    def parent(self) -> Operation | None:
        return None if self.is_root else self.block.region.op

    @property
    def previous(self) -> Operation | None:
        """The op before this one in its block."""
        index = bisect_left(self.block.ops, self.order, key=attrgetter("order"))
        return self.block.ops[index - 1] if index else None

    @property
    def line(self) -> int:
        op, line = self, self.offset
        while not op.is_root:
            region = op.block.region
            op = region.op
            line += region.offset + op.offset
        return line

    @property
    def span(self) -> Span:
        """From the first result name to the end of the op, its location included."""
        line = self.line
        return Span(Position(line, self.column), Position(line + self.height, self.end_column))

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.parsed.attributes

    @property
    def symbol(self) -> str | None:
        name = self.parsed.attributes.get("sym_name")
        return name.value if isinstance(name, StringAttr) else None

    def has(self, trait: str) -> bool:
        return trait in self.parsed.traits

    def interface(self, kind: type[_Interface]) -> _Interface | None:
        return self.parsed.interfaces.get(kind)  # type: ignore[return-value]

    def segment(self, name: str) -> Sequence[Operand]:
        """The operands that ODS calls `name`."""
        at = self.parsed.segments.get(name)
        return self.operands[at] if at else ()

    def operand(self, name: str) -> Operand:
        if found := self.segment(name):
            return found[0]
        raise InvalidIR(f"{self.name} has no operand {name}")

    def attribute(self, name: str) -> Attribute:
        """One that the op has to have."""
        if name in self.parsed.attributes:
            return self.parsed.attributes[name]
        raise InvalidIR(f"{self.name} has no attribute {name}")

    @property
    def arguments(self) -> list[Value]:
        """The arguments of all the op's blocks."""
        return [value for region in self.regions for block in region.blocks for value in block.arguments]

    @property
    def children(self) -> list[Operation]:
        return [op for region in self.regions for block in region.blocks for op in block.ops]

    def ancestors(self) -> Iterator[Operation]:
        """The enclosing ops, innermost first."""
        op = self
        while not op.is_root:
            op = op.block.region.op
            yield op

    def encloses(self, other: Operation) -> bool:
        """Whether `other` is nested in this op. An op does not enclose itself."""
        while not other.is_root:
            other = other.block.region.op
            if other is self:
                return True
        return False

    def walk(self) -> Iterator[Operation]:
        """This op and all within it, in the order of the text."""
        return walk([self])

    def __repr__(self) -> str:
        return f"{self.name} on line {self.line + 1}"


def walk(ops: Iterable[Operation], read_only: bool = False) -> Iterator[Operation]:
    """The ops and all within them, in text order. `read_only` leaves out functions not yet read."""
    pending = [*ops][::-1]
    while pending:
        op = pending.pop()
        if read_only and not op.is_read:
            continue
        yield op
        for region in reversed(op.regions):
            for block in reversed(region.blocks):
                pending += block.ops[::-1]


class Label(NamedTuple):
    """`^name(%arguments):`, placed like an op. Its one parsed list of region arguments is the block's."""

    parsed: Parsed
    offset: int
    column: int
    height: int
    end_column: int

    @property
    def name(self) -> str:
        return self.parsed.spelling


class Block:
    __slots__ = ("arguments", "label", "ops", "region")

    def __init__(self, region: Region, label: Label | None = None) -> None:
        self.region = region
        self.label = label
        self.arguments: Sequence[Value] = ()
        self.ops: list[Operation] = []

    @property
    def terminator(self) -> Operation | None:
        """The last op, if it ends a block. A terminator that the syntax leaves out is not there."""
        return self.ops[-1] if self.ops and self.ops[-1].has("Terminator") else None

    @property
    def successors(self) -> list[Block]:
        labels = self.ops[-1].parsed.successors if self.ops else ()
        return [block for label in labels if (block := self.region.block_named(label))]

    def ancestor_of(self, op: Operation) -> Operation | None:
        """The op of this block that is `op` or encloses it."""
        while not op.is_root:
            if op.block is self:
                return op
            op = op.block.region.op
        return None


class Region:
    """`column` is that of the opening brace, and `end_column` that of the closing one."""

    __slots__ = (
        "blocks",
        "column",
        "default_dialect",
        "end_column",
        "height",
        "names",
        "offset",
        "op",
        "remembered",
    )
    op: Operation

    def __init__(self, column: int, default_dialect: str) -> None:
        self.offset = 0
        self.column = column
        self.height = 0
        self.end_column = 0
        self.default_dialect = default_dialect
        self.blocks: list[Block] = []
        self.names: dict[str, Value] = {}
        self.remembered: Table[Any, Any] | None = None

    @property
    def line(self) -> int:
        return self.op.line + self.offset

    @property
    def span(self) -> Span:
        """From brace to brace, both included."""
        line = self.line
        return Span(Position(line, self.column), Position(line + self.height, self.end_column + 1))

    @property
    def index(self) -> int:
        return self.op.regions.index(self)

    @property
    def arguments(self) -> Sequence[Value]:
        return self.blocks[0].arguments if self.blocks else ()

    def block_named(self, label: str) -> Block | None:
        return _blocks_by_label(self).get(label)

    def contains(self, op: Operation) -> bool:
        while not op.is_root:
            if op.block.region is self:
                return True
            op = op.block.region.op
        return False


def implicit_terminator(name: str, block: Block, values: Sequence[Value]) -> Operation:
    """A stand-in at the end of `block`. It is not among the block's ops, nor among the values' uses."""
    region = block.region
    op = Operation(name, region.height, region.end_column, 0, region.end_column)
    op.block, op.parsed, op.results, op.regions = block, Parsed(name), (), ()
    op.rank = _AFTER_ALL
    op.parsed.understood, op.parsed.interfaces = True, implementations_of(name)
    op.parsed.traits = frozenset({"Terminator", "RegionBranchTerminatorOpInterface"})
    op.parsed.operands = [Named(slot, value.type) for slot, value in enumerate(values)]
    op.operands = [Operand(op, index, value.name) for index, value in enumerate(values)]
    for operand, value in zip(op.operands, values, strict=True):
        operand.value = value
    return op


def per_region(compute: Callable[[Region], _Result]) -> Callable[[Region], _Result]:
    """See `remembered.py`, which needs this module and so cannot serve it."""

    def recall(region: Region) -> _Result:
        known = region.remembered
        if known is None:
            known = region.remembered = Table()
        known.note_read(compute)
        return known[compute] if compute in known else known.work_out(compute, compute, region)  # type: ignore[no-any-return]

    return recall


@per_region
def _blocks_by_label(region: Region) -> dict[str, Block]:
    return {block.label.name: block for block in reversed(region.blocks) if block.label}
