"""Shape computations."""

from collections.abc import Sequence

from mlir_lens.dialects.common.clauses import colon_type, read_symbol_definition
from mlir_lens.dialects.common.functions import function_syntax
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.interfaces.standard_models import Yielding
from mlir_lens.interfaces.verification import RegionContract
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Region, Value
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.parser import OpParser, syntax

function_syntax("shape.func")


@syntax("shape.assuming")
def read_assuming(parser: OpParser) -> None:
    parser.operand("witness", parser.use(), DialectType("shape.witness"))
    parser.results = parser.optional_arrow_types()
    parser.region()
    parser.attr_dict()


@implements("shape.assuming")
class Assuming(Bufferizable, RegionContract, Rewrite):
    def terminator(self, region: Region) -> str:
        return "shape.assuming_yield"

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        return [Link(value.op.regions[0].blocks[0].ops[-1].operands[value.index], value)]


@syntax("shape.const_shape")
def read_constant_shape(parser: OpParser) -> None:
    parser.attr_dict()
    parser.attributes["shape"] = parser.attribute()
    parser.results = [colon_type(parser)]


@syntax("shape.function_library")
def read_function_library(parser: OpParser) -> None:
    read_symbol_definition(parser)
    parser.attr_dict_with_keyword()
    parser.region()
    parser.expect("mapping")
    parser.attributes["mapping"] = parser.attribute()


@syntax("shape.reduce")
def read_reduce(parser: OpParser) -> None:
    uses = parser.uses_in("()")
    shape = colon_type(parser)
    parser.results = parser.optional_arrow_types()
    parser.split_into_groups(uses, [shape, *parser.results])
    parser.region()
    parser.attr_dict()


@implements("shape.assuming_yield")
class AssumingYield(Yielding, Rewrite):
    pass
