"""Reads runs of statements and their regions into ops. Rows count from the start of the chunk."""

from collections.abc import Callable, Sequence
from copy import copy
from math import inf
from typing import Any

from mlir_lens.ir.definitions import Catalog
from mlir_lens.ir.nodes import Block, Label, Operand, Operation, Region, Value
from mlir_lens.ir.parsed import Named, Parsed, Problem
from mlir_lens.ir.scopes import Scopes
from mlir_lens.ir.terms import MAX_NESTING
from mlir_lens.pausing import checkpoint, taking_turns
from mlir_lens.syntax.function_extents import function_extent
from mlir_lens.syntax.lexical import (
    BRACE,
    code_of,
    next_statement,
    next_token,
    skip_blank,
)
from mlir_lens.syntax.parser import OpParser, RegionReader
from mlir_lens.syntax.statements import read_statement
from mlir_lens.syntax.templates import LONGEST_LINE, Templates, blank
from mlir_lens.syntax.terms import Terms

_LARGE_FUNCTION = 400

RowColumn = tuple[int, int]
# A statement's parsed text, SSA names, regions and end, and where the next one starts.
_Statement = tuple[Parsed, list[str], Sequence[Region], int, int, RowColumn]


class TooMuchToRead(BaseException):
    """An edit is better followed by reading afresh, since that can wait and be paused."""


class UnreadFunction(Operation):
    """A function found by its braces. Files with many open quickly because most are never needed."""

    __slots__ = ("_reader", "_symbol")

    def __init__(self, name: str, symbol: str, reader: "Reader", *place: int) -> None:
        super().__init__(name, *place)
        self.is_read = False
        self.operands = self.results = ()
        self._symbol = symbol
        self._reader = reader

    @property
    def symbol(self) -> str | None:
        return self._symbol

    def __getattr__(self, slot: str) -> Any:
        if self.is_read or slot not in ("parsed", "regions"):
            raise AttributeError(slot)
        self._reader.fill_in(self)
        return getattr(self, slot)


class Reader:
    """`balances` has the count of opening less closing braces for each line."""

    def __init__(self, root: Operation, lines: list[str], balances: list[int], catalog: Catalog) -> None:
        self.root = root
        self.lines = lines
        self.balances = balances
        self.catalog = catalog
        self.terms = Terms()
        self.templates = Templates()
        self.scopes = Scopes()
        # Regions to take as they are, by the row of a brace that ends its line.
        self.reusable: dict[int, Region] = {}
        self.statements_read = 0
        # Whether reading has checkpoints, and the count of statements at which it gives up.
        self.pauses = False
        self.most_statements = inf
        self._limit = 0
        self._depth = 0
        self._run_depth = 0

    def row_of(self, op: Operation) -> int:
        return op.line - self.root.offset

    def read_run(
        self, block: Block, start: RowColumn, is_done: Callable[[int, int], bool]
    ) -> tuple[list[Operation], RowColumn]:
        """Read ops for `block` up to a label, a closing brace, or a statement for which `is_done`."""
        region = block.region
        self._limit, self._depth = len(self.lines), sum(1 for _ in region.op.ancestors())
        self._run_depth = self._depth
        ops: list[Operation] = []
        row, column = next_token(self.lines, *start, self._limit)
        return ops, self._run(block, ops, self.row_of(region.op) + region.offset, row, column, is_done)

    def fill_in(self, function: Operation) -> None:
        with taking_turns(function):
            if function.is_read:
                return
            # Another function may be read while this one is paused.
            reader, row = copy(self), self.row_of(function)
            reader._limit, reader._depth = row + function.height + 1, sum(1 for _ in function.ancestors()) - 1
            reader.pauses, reader.statements_read = function.height > _LARGE_FUNCTION, 0
            reader.most_statements, reader.reusable = inf, {}
            dialect = function.block.region.default_dialect
            parsed, names, regions, *_ = reader._statement(row, function.column, dialect)
            self.statements_read += reader.statements_read
        if not function.is_read:
            function.is_read = True
            _furnish(function, parsed, names, regions)
            self.scopes.link(function)

    def _run(
        self,
        block: Block,
        ops: list[Operation],
        base: int,
        row: int,
        column: int,
        is_done: Callable[[int, int], bool] | None = None,
    ) -> RowColumn:
        lines, limit, dialect = self.lines, self._limit, block.region.default_dialect
        at_top = self._depth == 0
        while row < limit and (at_top or lines[row][column] not in "}^"):
            if is_done and is_done(row, column):
                break
            if self.pauses:
                checkpoint()
            elif self.statements_read > self.most_statements:
                raise TooMuchToRead
            extent = None
            if "@" in lines[row][column : column + 40]:
                extent = function_extent(lines, self.balances, row, column, limit, self.catalog)
            if extent and extent.opening_row not in self.reusable:
                place = row - base, column, extent.end_row - row, extent.end_column
                op: Operation = UnreadFunction(extent.op_name, extent.symbol, self, *place)
                row, column = extent.following
            else:
                parsed, names, regions, end_row, end, following = self._statement(row, column, dialect)
                if at_top:
                    parsed = self._note_top_level(parsed, column)
                op = Operation(parsed.name, row - base, column, end_row - row, end)
                _furnish(op, parsed, names, regions)
                row, column = following
            op.block = block
            ops.append(op)
        return row, column

    def _note_top_level(self, parsed: Parsed, column: int) -> Parsed:
        if parsed.alias:
            self.terms.aliases.setdefault(*parsed.alias)
        if parsed.spelling.startswith("^"):
            return _stray("a block label belongs in a region", column)
        return parsed

    def _statement(self, first_row: int, first_column: int, dialect: str) -> _Statement:
        """Follow a template if one fits, and else read the statement with the regions read so far."""
        self.statements_read += 1
        lines, limit = self.lines, self._limit
        row, column = first_row, first_column
        table = self.templates.first_lines[dialect]
        names: list[str] = []
        regions: dict[RowColumn, Region] = {}
        while row < limit and len(line := lines[row]) <= LONGEST_LINE:
            key, found = blank(line)
            template = table.get(key)
            if template is None or column not in (template.column, -1):
                break
            names += found
            table = template.following
            if template.region_dialect is not None:
                brace = len(line) - template.tail - 1
                region = regions[row, brace] = self._region(row, brace, template.region_dialect)
                region.offset = row - first_row
                row, column = row + region.height, region.end_column
                continue
            parsed = template.parsed
            fits = len(names) == template.name_count and not (
                parsed and parsed.result_groups and "#" in names[0]
            )
            if parsed and fits and (following := next_statement(lines, row + 1, limit)):
                return parsed, names, [*regions.values()], row, len(line) - template.tail, following
            row, column = row + 1, -1
        return self._new_statement(first_row, first_column, dialect, regions)

    def _new_statement(
        self, row: int, column: int, dialect: str, regions: dict[RowColumn, Region]
    ) -> _Statement:
        def region_at(opening: int, brace: int, inner_dialect: str) -> Region:
            if (opening, brace) not in regions:
                regions[opening, brace] = self._region(opening, brace, inner_dialect)
            regions[opening, brace].offset = opening - row
            return regions[opening, brace]

        parsed, parser = read_statement(
            lambda: self.parser(row, column, self._limit, dialect, region_at), self.catalog
        )
        self.templates.remember(dialect, parsed, parser)
        placed = [placed.region for placed in parser.regions]
        return parsed, parser.names, placed, parser.end_row, parser.end_column, (parser.row, parser.column)

    def parser(self, row: int, column: int, limit: int, dialect: str, region_at: RegionReader) -> OpParser:
        self.terms.used = set()
        parser = OpParser(self.lines, row, column, limit, self.terms, region_at)
        parser.default_dialect = dialect
        return parser

    def _region(self, opening: int, brace: int, dialect: str) -> Region:
        lines, limit = self.lines, self._limit
        if self.reusable and (known := self.reusable.get(opening)):
            ends_line = skip_blank(lines[opening], brace + 1) == len(lines[opening])
            if ends_line and known.default_dialect == dialect and self._depth == self._run_depth:
                known.column = brace
                return known
        region = Region(brace, dialect)
        row, column = next_token(lines, opening, brace + 1, limit)
        self._depth += 1
        if self._depth > MAX_NESTING:
            row, column = self._skip_region(region, opening)
        while row < limit and (character := lines[row][column]) != "}":
            if character == "^":
                parsed, names, _, end_row, end, following = self._statement(row, column, dialect)
                block = Block(region, Label(parsed, row - opening, column, end_row - row, end))
                block.arguments = _arguments(block, parsed.region_arguments[0], names)
                row, column = following
            else:
                block = Block(region)
            region.blocks.append(block)
            row, column = self._run(block, block.ops, opening, row, column)
        self._depth -= 1
        if row >= limit:
            row, column = limit - 1, len(lines[limit - 1])
        region.height, region.end_column = row - opening, column
        return region

    def _skip_region(self, region: Region, opening: int) -> RowColumn:
        """Put one error in place of the region's contents, and find its closing brace."""
        block = Block(region)
        op = Operation("", 0, region.column, 0, region.column + 1)
        _furnish(op, _stray(f"regions may nest at most {MAX_NESTING:,} levels deep", region.column), [], ())
        op.block = block
        block.ops.append(op)
        region.blocks.append(block)
        depth = 0
        for row in range(opening, self._limit):
            for brace in BRACE.finditer(code_of(self.lines[row]), region.column if row == opening else 0):
                depth += 1 if brace[0] == "{" else -1
                if not depth:
                    return row, brace.start()
        return self._limit, 0


def _stray(message: str, column: int) -> Parsed:
    parsed = Parsed()
    parsed.problem = Problem(message, 0, 0, column, column + 1)
    return parsed


def _arguments(block: Block, named: Sequence[Named], names: list[str]) -> list[Value]:
    return [Value(names[slot], type_, block, index) for index, (slot, type_) in enumerate(named)]


def _furnish(op: Operation, parsed: Parsed, names: list[str], regions: Sequence[Region]) -> None:
    op.parsed = parsed
    op.operands = [Operand(op, index, names[named[0]]) for index, named in enumerate(parsed.operands)]
    types, groups = parsed.result_types, parsed.result_groups
    if len(types) == 1 and groups:
        op.results = (Value(names[groups[0][0]], types[0], op, 0),)
    elif types:
        spelled = [
            f"{names[slot]}#{n}" if size > 1 else names[slot] for slot, size in groups for n in range(size)
        ]
        op.results = [Value(spelled[n] if spelled else "", type_, op, n) for n, type_ in enumerate(types)]
    else:
        op.results = ()
    op.regions = regions or ()
    for region, named in zip(regions, parsed.region_arguments, strict=False) if regions else ():
        region.op = op
        if named and not region.blocks:
            region.blocks.append(Block(region))
        if region.blocks:
            entry = region.blocks[0]
            if not (entry.label and entry.label.parsed.region_arguments[0]):
                entry.arguments = _arguments(entry, named, names)
