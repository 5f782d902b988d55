"""What an op's printed syntax is written against, and the generic form.

An op prints by its `assemblyFormat`. One that has none needs a function only if a pass creates it, or
changes more of it than its types and the values that it uses:

    @prints("memref.alloca_scope")
    def print_scope(out: OpPrinter) -> str:
        return f"{out.arrow_types()} {REGION}{out.dictionary()}"
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from mlir_lens.ir.attributes import Attribute, DenseArrayAttr, quoted
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.interface import Interface, attach, implementations_of
from mlir_lens.ir.nodes import Region, Value
from mlir_lens.ir.types import I32, Type
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.printing.forms import REGION, placeholder
from mlir_lens.rewrite.printing.spelling import Spelling

SEGMENT_SIZES = "operandSegmentSizes"


class Blueprint(NamedTuple):
    """An op to print. `operands` has each group that ODS declares, in that order."""

    definition: OpDefinition
    operands: Mapping[str, Sequence[Value]]
    results: Sequence[Type]
    attributes: Mapping[str, Attribute]
    regions: Sequence[Region]
    successors: Sequence[str]

    @property
    def flat_operands(self) -> list[Value]:
        return [value for group in self.operands.values() for value in group]


def type_of(value: Value) -> Type:
    if value.type is None:
        raise Declined(f"The type of {value.name} is not known.")
    return value.type


class OpPrinter:
    """Methods that give an optional part start it with a blank, or give nothing.

    `locations` are those of region arguments. `bare_result` says that the op's earlier text had no
    parentheses round its one result type.
    """

    def __init__(
        self, op: Blueprint, spell: Spelling, locations: Mapping[Value, str], bare_result: bool = False
    ) -> None:
        self.op = op
        self.spell = spell
        self._locations = locations
        self._bare_result = bare_result
        self._unprinted = {name: value for name, value in op.attributes.items() if name != SEGMENT_SIZES}
        self._first = dict(
            zip(op.operands, accumulate(map(len, op.operands.values()), initial=0), strict=False)
        )
        self._argument_count = 0

    def names(self, group: str) -> list[str]:
        return [placeholder("use", self._first[group] + n) for n in range(len(self.op.operands[group]))]

    def uses(self, group: str) -> str:
        return ", ".join(self.names(group))

    def all_uses(self) -> str:
        return ", ".join(name for group in self.op.operands for name in self.names(group))

    def types(self, values: Sequence[Value]) -> str:
        return self.spell.listed(map(type_of, values))

    def typed_uses(self, group: str) -> str:
        """`%a, %b : type, type`"""
        return f"{self.uses(group)} : {self.types(self.op.operands[group])}"

    def argument(self) -> str:
        """The name of the next region argument."""
        self._argument_count += 1
        return placeholder("argument", self._argument_count - 1)

    def location(self, argument: Value) -> str:
        return f" {self._locations[argument]}" if argument in self._locations else ""

    def typed_argument(self, value: Value) -> str:
        return f"{self.argument()}: {self.spell(type_of(value))}{self.location(value)}"

    def bindings(self, group: str) -> str:
        """`(%argument = %value, …)`"""
        return f"({', '.join(f'{self.argument()} = {name}' for name in self.names(group))})"

    def arrow_types(self, parenthesized: bool = False) -> str:
        results = self.op.results
        if not results:
            return ""
        is_wrapped = parenthesized and not self._bare_result
        return f" -> {f'({self.spell.listed(results)})' if is_wrapped else self.spell.results(results)}"

    def take(self, name: str) -> Attribute | None:
        """An attribute that has a place of its own, and so none in the dictionary."""
        self._unprinted.pop(name, None)
        return self.op.attributes.get(name)

    def flag(self, keyword: str, name: str) -> str:
        return f" {keyword}" if self.take(name) else ""

    def dictionary(self, introduction: str = "", only: Sequence[str] | None = None) -> str:
        """The attributes that have not been taken."""
        names = [name for name in self._unprinted if only is None or name in only]
        entries = [(name, self._unprinted.pop(name)) for name in names]
        return f" {introduction}{self.spell.entries(entries)}" if entries else ""


PrintFunction = Callable[[OpPrinter], str]


class Printing(Interface):
    """Hand-written custom syntax: all that follows the op's name."""

    def __init__(self, write: PrintFunction) -> None:
        self.write = write


def prints(*op_names: str) -> Callable[[PrintFunction], PrintFunction]:
    def register(write: PrintFunction) -> PrintFunction:
        for name in op_names:
            attach(Printing(write), implementations_of(name))
        return write

    return register


def generic_form(out: OpPrinter) -> str:
    op = out.op
    inherent = [
        (declared.name, value) for declared in op.definition.attributes if (value := out.take(declared.name))
    ]
    if "AttrSizedOperandSegments" in op.definition.traits:
        inherent.append((SEGMENT_SIZES, DenseArrayAttr([*map(len, op.operands.values())], I32)))
    return "".join(
        [
            f"{quoted(op.definition.name)}({out.all_uses()})",
            f"[{', '.join(op.successors)}]" if op.successors else "",
            f" <{out.spell.entries(sorted(inherent, key=lambda entry: entry[0]))}>" if inherent else "",
            f" ({', '.join([REGION] * len(op.regions))})" if op.regions else "",
            out.dictionary(),
            f" : ({out.types(op.flat_operands)}) -> {out.spell.results(op.results)}",
        ]
    )
