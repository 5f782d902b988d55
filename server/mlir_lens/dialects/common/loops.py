"""The syntax of loops, and of the values that they carry."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import INDEX, Type
from mlir_lens.rewrite.printing.printer import OpPrinter
from mlir_lens.syntax.parser import OpParser, Use

# The word before each part of a counter's range, and the operand that the part is.
RANGE_PARTS = (("=", "lowerBound"), ("to", "upperBound"), ("step", "step"))


class Bindings(NamedTuple):
    """The names that an op defines for its region, and the values that they start as."""

    names: Sequence[Use] = ()
    values: Sequence[Use] = ()


def read_bindings(parser: OpParser) -> Bindings:
    """`(%argument = %value, …)`"""

    def binding() -> tuple[Use, Use]:
        name = parser.use("argument")
        parser.optional_location()
        parser.expect("=")
        return name, parser.use()

    return Bindings(*zip(*parser.delimited("()", binding), strict=True))


def bind(parser: OpParser, group: str, bindings: Bindings, types: Sequence[Type | None]) -> list[Named]:
    """Add the values to the operands `group`, and give the region's arguments."""
    if len(bindings.names) != len(types):
        parser.fail(
            f"{len(bindings.names)} values are carried around the loop, but {len(types)} types are given"
        )
    parser.operands(group, bindings.values, types)
    return [*map(Named, bindings.names, types)]


def read_iter_args(parser: OpParser, group: str) -> list[Named]:
    """`iter_args(%argument = %value, …) -> (types)`, if it comes next. The types are the op's results."""
    if not parser.accept("iter_args"):
        return []
    bindings = read_bindings(parser)
    parser.expect("->")
    parser.results = parser.result_types()
    return bind(parser, group, bindings, parser.results)


def print_iter_args(out: OpPrinter, group: str) -> str:
    return f" iter_args{out.bindings(group)}{out.arrow_types(True)}" if out.op.results else ""


def read_counted_loop(parser: OpParser, carried_group: str = "") -> None:
    """`%i = %lower to %upper step %step : type {body}`, with `iter_args` if there is a group for them."""
    counter = parser.use("argument")
    bounds = {}
    for word, group in RANGE_PARTS:
        parser.expect(word)
        bounds[group] = parser.use()
    carried = read_iter_args(parser, carried_group) if carried_group else []
    type_ = parser.type() if parser.accept(":") else INDEX
    for group, use in bounds.items():
        parser.operand(group, use, type_)
    parser.region([Named(counter, type_), *carried])
    parser.attr_dict()


def read_while_loop(parser: OpParser, group: str) -> None:
    """`(%argument = %value, …) : (types) -> types {test} do {body}`"""
    bindings = read_bindings(parser) if parser.peek("(") else Bindings()
    parser.expect(":")
    signature = parser.function_type()
    parser.results = signature.results
    parser.region(bind(parser, group, bindings, signature.inputs))
    parser.expect("do")
    parser.region()
    parser.attr_dict_with_keyword()
