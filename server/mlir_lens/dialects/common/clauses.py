"""Pieces of custom syntax that several dialects spell alike."""

from collections.abc import Sequence

from mlir_lens.ir.attributes import DYNAMIC, UNIT, ArrayAttr, Attribute, StringAttr
from mlir_lens.ir.shapes import Named
from mlir_lens.ir.types import Type
from mlir_lens.syntax.formats.hooks import Slot
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.parser import OpParser, Use

_DIMENSIONS = pattern(r"(?:\d{1,18}|\?)(?: *x *(?:\d{1,18}|\?))*")


def colon_type(parser: OpParser) -> Type:
    parser.expect(":")
    return parser.type()


def read_typed_use(parser: OpParser, values: Slot, types: Slot) -> None:
    """`%a : type`, added to those that the slots hold."""
    values.uses.append(parser.use())
    types.types.append(colon_type(parser))


def read_typed_uses(parser: OpParser, values: Slot, types: Slot) -> None:
    """`(%a, %b : type, type)`"""
    parser.expect("(")
    values.uses += parser.separated(parser.use)
    parser.expect(":")
    types.types += parser.types()
    parser.expect(")")


def read_symbol(parser: OpParser) -> Attribute:
    return parser.attribute() if parser.peek("@") else parser.expected("a name such as @f")


def read_symbol_definition(parser: OpParser) -> None:
    parser.attributes["sym_name"] = StringAttr(parser.symbol_name())


def read_flag(parser: OpParser, keyword: str, attribute: str) -> None:
    if parser.accept(keyword):
        parser.attributes[attribute] = UNIT


def read_named_values(parser: OpParser, values: Slot, names: Slot) -> None:
    """`{"name" = %a, …}`, or nothing."""

    def entry() -> Attribute:
        name = StringAttr(parser.string())
        parser.expect("=")
        values.uses.append(parser.use())
        return name

    names.attribute = ArrayAttr(parser.delimited("{}", entry) if parser.peek("{") else [])


def read_bindings(parser: OpParser) -> tuple[list[Use], list[Use]]:
    """`(%argument = %value, …)` as the names that it defines and those that it uses."""

    def binding() -> tuple[Use, Use]:
        name = parser.use("argument")
        parser.expect("=")
        return name, parser.use()

    pairs = parser.delimited("()", binding)
    return [name for name, _ in pairs], [use for _, use in pairs]


def bound_arguments(parser: OpParser, names: Sequence[Use], types: Sequence[Type | None]) -> list[Named]:
    if len(names) != len(types):
        parser.fail(f"{len(names)} values are given {len(types)} types")
    return [*map(Named, names, types)]


def optional_region(parser: OpParser, keyword: str) -> None:
    if parser.accept(keyword):
        parser.region()


def read_dimensions(parser: OpParser) -> list[int]:
    """`2x?x4`"""
    text = parser.accept_match(_DIMENSIONS, "number") or parser.expected("sizes such as 2x4")
    return [DYNAMIC if "?" in size else int(size) for size in text.split("x")]
