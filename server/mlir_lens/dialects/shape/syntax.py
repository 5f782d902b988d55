"""The custom syntax of shape computations."""

from mlir_lens.dialects.common.clauses import colon_type, read_symbol_definition
from mlir_lens.dialects.common.functions import read_function
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.parser import OpParser, syntax

syntax("shape.func")(read_function)


@syntax("shape.assuming")
def assuming(parser: OpParser) -> None:
    parser.operand("witness", parser.use(), DialectType("shape.witness"))
    parser.results = parser.optional_arrow_types()
    parser.region()
    parser.attr_dict()


@syntax("shape.const_shape")
def constant_shape(parser: OpParser) -> None:
    parser.attr_dict()
    parser.attributes["shape"] = parser.attribute()
    parser.results = [colon_type(parser)]


@syntax("shape.function_library")
def function_library(parser: OpParser) -> None:
    read_symbol_definition(parser)
    parser.attr_dict_with_keyword()
    parser.region()
    parser.expect("mapping")
    parser.attributes["mapping"] = parser.attribute()


@syntax("shape.reduce")
def reduce(parser: OpParser) -> None:
    uses = parser.uses_in("()")
    shape = colon_type(parser)
    parser.results = parser.optional_arrow_types()
    parser.split_into_groups(uses, [shape, *parser.results])
    parser.region()
    parser.attr_dict()
