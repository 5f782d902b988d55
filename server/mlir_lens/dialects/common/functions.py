"""The syntax of function-like ops."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from mlir_lens.dialects.common.clauses import read_symbol_definition
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.attributes import (
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    StringAttr,
    TypeAttr,
    keyword_of,
    show_name,
)
from mlir_lens.ir.nodes import Region
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import FunctionType, Type
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


class Signature(NamedTuple):
    """`arguments` is empty if the signature gives only their types."""

    arguments: list[Named]
    type: FunctionType
    is_variadic: bool


def _type_and_attributes(parser: OpParser) -> tuple[Type, Attribute]:
    return parser.type(), DictionaryAttr(parser.dictionary())


def read_signature(parser: OpParser) -> Signature:
    """`(%a: type {attributes}, …) -> results`. Sets `function_type`, `arg_attrs` and `res_attrs`."""
    arguments: list[Named] = []

    def argument() -> tuple[Type, Attribute] | None:
        if parser.accept("..."):
            return None
        slot = parser.use("argument") if parser.at_use() else None
        if slot is not None:
            parser.expect(":")
        typed = _type_and_attributes(parser)
        parser.optional_location()
        if slot is not None:
            arguments.append(Named(slot, typed[0]))
        return typed

    listed = parser.delimited("()", argument)
    inputs = [item for item in listed if item]
    if arguments and len(arguments) != len(inputs):
        parser.fail("either all arguments have names or none has")
    results: list[tuple[Type, Attribute]] = []
    if parser.accept("->"):
        if parser.peek("("):
            results = parser.delimited("()", lambda: _type_and_attributes(parser))
        else:
            results = [(parser.type(), DictionaryAttr({}))]
    for name, items in (("arg_attrs", inputs), ("res_attrs", results)):
        if any(attributes.text != "{}" for _, attributes in items):
            parser.attributes[name] = ArrayAttr([attributes for _, attributes in items])
    type_ = FunctionType([type_ for type_, _ in inputs], [type_ for type_, _ in results])
    parser.attributes["function_type"] = TypeAttr(type_)
    return Signature(arguments, type_, len(inputs) < len(listed))


def read_function(parser: OpParser) -> None:
    """`private @name(arguments) -> results attributes {…} {body}`."""
    if visibility := parser.accept_keyword("public", "private", "nested"):
        parser.attributes["sym_visibility"] = StringAttr(visibility)
    read_symbol_definition(parser)
    signature = read_signature(parser)
    parser.attr_dict_with_keyword()
    if parser.peek("{"):
        parser.region(signature.arguments)


def _printed_types(out: OpPrinter, types: Sequence[Type], attributes: str) -> list[str]:
    listed = out.take(attributes)
    items = listed.items if isinstance(listed, ArrayAttr) else ()
    extras = [
        f" {out.spell(item)}" if isinstance(item, DictionaryAttr) and item.entries else "" for item in items
    ]
    return [type_ + extra for type_, extra in zip_longest(map(out.spell, types), extras, fillvalue="")]


def print_function(out: OpPrinter) -> str:
    visibility, name, stated = map(out.take, ("sym_visibility", "sym_name", "function_type"))
    assert (
        isinstance(name, StringAttr)
        and isinstance(stated, TypeAttr)
        and isinstance(stated.value, FunctionType)
    )
    inputs = _printed_types(out, stated.value.inputs, "arg_attrs")
    results = _printed_types(out, stated.value.results, "res_attrs")
    entry = out.op.regions[0].blocks[0] if out.op.regions and out.op.regions[0].blocks else None
    # The label of the entry block may name the arguments instead.
    if entry and not (entry.label and entry.label.parsed.region_arguments[0]):
        named = zip(inputs, entry.arguments, strict=True)
        inputs = [f"{out.argument()}: {type_}{out.location(value)}" for type_, value in named]
    plain = out.spell.results(stated.value.results)
    arrow = f" -> {plain if results == [plain] else '(' + ', '.join(results) + ')'}" if results else ""
    head = (
        f"{f' {keyword_of(visibility)}' if visibility else ''} @{show_name(name.value)}({', '.join(inputs)})"
    )
    return f"{head}{arrow}{out.dictionary('attributes ')}{f' {REGION}' * len(out.op.regions)}"


def function_syntax(*op_names: str) -> None:
    """Gives these ops the syntax of `func.func`."""
    syntax(*op_names)(read_function)
    prints(*op_names)(print_function)


class FunctionBody(RegionContract):
    """The body takes the signature's arguments, and the dialect's `return` gives its results."""

    def terminator(self, region: Region) -> str:
        return f"{region.op.name.partition('.')[0]}.return"

    def entry_types(self, region: Region) -> Types | None:
        # Custom syntax names the arguments in the signature, and some ops add further ones.
        return None if region.op.parsed.region_arguments[0] else signature_of(region.op).inputs

    def yielded_types(self, region: Region) -> Types | None:
        return signature_of(region.op).results
