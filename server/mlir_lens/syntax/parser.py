"""What an op's syntax is written against: it reads the op's text and notes what it says.

A syntax sees SSA names only as numbered slots, so its result holds for every op that reads alike.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlir_lens.ir.attributes import Attribute, integers
from mlir_lens.ir.definitions import Declared, OpDefinition
from mlir_lens.ir.interface import Interface, attach, implementations_of
from mlir_lens.ir.nodes import Region
from mlir_lens.ir.parsed import Named, Parsed, ResultGroup
from mlir_lens.ir.types import Type
from mlir_lens.syntax import lexical
from mlir_lens.syntax.cursor import Cursor, PartKind
from mlir_lens.syntax.lexical import VALUE_NAME, ReadError, pattern
from mlir_lens.syntax.terms import Terms

LABEL = pattern(rf"\^{lexical.SUFFIX}")
_MOST_RESULTS = 100_000

# The slot of an SSA name that the op uses.
Use = int
# Reads the region whose brace is at a row and column, given the default dialect within it.
RegionReader = Callable[[int, int, str], Region]


class PlacedRegion(NamedTuple):
    region: Region
    row: int
    arguments: Sequence[Named]


class OpParser(Cursor):
    """A syntax calls `operands` for each group and fills in `results`, `attributes` and `successors`."""

    definition: OpDefinition

    def __init__(
        self, lines: list[str], row: int, column: int, limit: int, terms: Terms, read_region: RegionReader
    ) -> None:
        super().__init__(lines, row, column, limit, terms)
        self._read_region = read_region
        self._groups: dict[str, list[Named]] = {}
        self.default_dialect = ""
        self.names: list[str] = []
        self.result_groups: list[ResultGroup] = []
        # `None` stands for a type that the text does not state and that we cannot work out.
        self.results: Sequence[Type | None] = []
        self.attributes: dict[str, Attribute] = {}
        self.successors: list[str] = []
        self.regions: list[PlacedRegion] = []
        # Whether every op that differs from this one only in its SSA names parses the same.
        self.repeatable = True
        # While tokens are noted: whether attributes stand there, after how many tokens, and after what words.
        self.dictionary_places: list[tuple[bool, int, str]] = []

    @property
    def named_results(self) -> int:
        """How many results the names before `=` ask for."""
        return sum(group.size for group in self.result_groups)

    def at_use(self) -> bool:
        return self.text.startswith("%", self.column)

    def use(self, kind: PartKind = "use") -> Use:
        self.names.append(self.accept_match(VALUE_NAME, kind) or self.expected("a value such as %x"))
        return len(self.names) - 1

    def uses(self) -> list[Use]:
        """Any number, with commas between."""
        return self.separated(self.use) if self.at_use() else []

    def uses_in(self, brackets: str) -> list[Use]:
        return self.delimited(brackets, self.use)

    def name_of(self, use: Use) -> str:
        """For the rare syntax whose meaning depends on which names are the same."""
        self.repeatable = False
        return self.names[use]

    def argument(self, type_: Type | None = None) -> Named:
        """A name that the op defines for one of its regions."""
        return Named(self.use("argument"), type_)

    def typed_argument(self) -> Named:
        """`%name: type`, with an optional location."""
        slot = self.use("argument")
        self.expect(":")
        named = Named(slot, self.type())
        self.optional_location()
        return named

    def operands(self, group: str, uses: Sequence[Use], types: Sequence[Type | None] | Type | None) -> None:
        """Add to the operands that ODS calls `group`. A single type, or `None`, goes for all of them."""
        if types is None or isinstance(types, Type):
            types = [types] * len(uses)
        if len(types) != len(uses):
            self.fail(f"{len(uses)} operands are given {len(types)} types")
        self._groups.setdefault(group, []).extend(map(Named, uses, types))

    def operand(self, group: str, use: Use, type_: Type | None) -> None:
        self._groups.setdefault(group, []).append(Named(use, type_))

    def typed_operands(self, group: str) -> list[Type]:
        """`%a, %b : type, type`, or nothing."""
        uses = self.uses()
        if uses:
            self.expect(":")
        types = self.types() if uses else []
        self.operands(group, uses, types)
        return types

    def attr_dict(self) -> None:
        self._note_dictionary_place("", self.peek("{"))
        self.attributes.update(self.dictionary())

    def attr_dict_with_keyword(self, keyword: str = "attributes", *punctuation: str) -> None:
        if self.accept(keyword):
            self.expect(*punctuation)
            self.attr_dict() if self.peek("{") else self.expected("'{'")
        else:
            self._note_dictionary_place(" ".join([keyword, *punctuation, ""]), False)

    def _note_dictionary_place(self, introduction: str, is_there: bool) -> None:
        # A dictionary in angle brackets holds properties.
        if self.tokens and not self.lines[self.end_row].endswith("<", 0, self.end_column):
            self.dictionary_places.append((is_there, len(self.tokens), introduction))

    def successor(self) -> None:
        self.successors.append(self.accept_match(LABEL, "label") or self.expected("a block such as ^bb1"))

    def region(self, arguments: Sequence[Named] = ()) -> None:
        """Regions are numbered in the order of the text. Those that the text leaves out do not exist."""
        if not self.peek("{"):
            self.expected("'{' to open a region")
        used = self.terms.used
        region = self._read_region(self.row, self.column, self.default_dialect)
        self.terms.used = used
        self.regions.append(PlacedRegion(region, self.row, arguments))
        row = min(self.row + region.height, self.limit - 1)
        self.move_past(row, min(region.end_column + 1, len(self.lines[row])), "region")

    def read_result_names(self) -> None:
        if self.at_use():
            self.result_groups = self.separated(self._result_group)
            self.expect("=")

    def _result_group(self) -> ResultGroup:
        # The last line of a wrapped list looks like the start of another op.
        self.resume()
        slot = self.use("result")
        size = self.integer() if self.accept(":") else 1
        if not 0 < size <= _MOST_RESULTS or "#" in self.names[slot]:
            self.fail("a result is named %x, or %x:N for a group of N")
        return ResultGroup(slot, size)

    def split_into_groups(self, uses: Sequence[Use], types: Sequence[Type | None]) -> None:
        """Add a flat list of operands, dividing it among the groups that ODS declares."""
        sizes = segment_sizes(self.definition.operands, len(uses), self.attributes)
        if sizes is None or len(types) != len(uses):
            self.fail(f"'{self.definition.name}' cannot take {len(uses)} operands")
        start = 0
        for declared, size in zip(self.definition.operands, sizes, strict=True):
            self.operands(declared.name, uses[start : start + size], types[start : start + size])
            start += size

    def finish(self, parsed: Parsed) -> Parsed:
        """Fill in `parsed` with all that was read."""
        declared = [operand.name for operand in parsed.definition.operands] if parsed.definition else []
        operands: list[Named] = []
        segments = {}
        for name in dict.fromkeys([*declared, *self._groups]):
            if group := self._groups.get(name):
                segments[name] = slice(len(operands), len(operands) + len(group))
                operands += group
        parsed.operands, parsed.segments = operands, segments
        parsed.result_groups, parsed.result_types = self.result_groups, self.results
        parsed.region_arguments = [placed.arguments for placed in self.regions]
        parsed.attributes, parsed.successors = self.attributes, self.successors
        parsed.aliases_used = frozenset(self.terms.used)
        return parsed

    def check_result_count(self) -> None:
        row, column = self.origin
        named = self.named_results
        if named and named != len(self.results):
            message = f"this op has {len(self.results)} results, but names are given for {named}"
            raise ReadError(message, row, column, column + len(self.names[0]))


def segment_sizes(
    declared: Sequence[Declared], count: int, attributes: dict[str, Attribute]
) -> list[int] | None:
    flexible = sum(operand.arity != "one" for operand in declared)
    stated = attributes.get("operandSegmentSizes") or attributes.get("operand_segment_sizes")
    if stated and flexible > 1:
        sizes = integers(stated)
    else:
        share = (count - len(declared) + flexible) // max(flexible, 1)
        sizes = [1 if operand.arity == "one" else share for operand in declared]
    allowed = {"one": range(1, 2), "optional": range(2), "variadic": range(count + 1)}
    fits = len(sizes) == len(declared) and sum(sizes) == count
    return (
        sizes if fits and all(n in allowed[d.arity] for n, d in zip(sizes, declared, strict=True)) else None
    )


class Syntax(Interface):
    """Hand-written custom syntax: all that follows the op's name."""

    def __init__(self, read: Callable[[OpParser], None]) -> None:
        self.read = read


SyntaxFunction = Callable[[OpParser], None]


def syntax(*op_names: str) -> Callable[[SyntaxFunction], SyntaxFunction]:
    """Make the function the syntax of these ops, in place of any `assemblyFormat`."""

    def register(read: SyntaxFunction) -> SyntaxFunction:
        for name in op_names:
            attach(Syntax(read), implementations_of(name))
        return read

    return register
