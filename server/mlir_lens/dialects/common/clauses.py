"""Pieces of custom syntax that several dialects spell alike."""

from mlir_lens.ir.attributes import DYNAMIC, UNIT, ArrayAttr, Attribute, StringAttr
from mlir_lens.ir.types import MemRefType, Type
from mlir_lens.syntax.formats.hooks import Slot
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.parser import OpParser
from mlir_lens.text.display import counted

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


def optional_region(parser: OpParser, keyword: str) -> None:
    if parser.accept(keyword):
        parser.region()


def read_dimensions(parser: OpParser) -> list[int]:
    """`2x?x4`"""
    text = parser.accept_match(_DIMENSIONS, "number") or parser.expected("sizes such as 2x4")
    return [DYNAMIC if "?" in size else int(size) for size in text.split("x")]


def read_operands_in_parentheses(parser: OpParser, group: str) -> list[Type]:
    """`(%a, %b : type, type)`"""
    parser.expect("(")
    types = parser.typed_operands(group)
    parser.expect(")")
    return types


def read_clause(parser: OpParser, keyword: str, *names: str) -> None:
    """`keyword(value, …)`, if it comes next. The values become the attributes `names`."""
    if parser.accept(keyword):
        values = parser.delimited("()", parser.attribute)
        if len(values) != len(names):
            parser.fail(f"'{keyword}' takes {counted(len(names), 'value')}")
        parser.attributes.update(zip(names, values, strict=True))


def read_memref_type(parser: OpParser) -> MemRefType:
    return parser.type_of(MemRefType, "a memref type")
