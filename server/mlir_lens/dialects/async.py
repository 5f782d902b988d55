"""The custom syntax of asynchronous execution."""

from mlir_lens.dialects.common.clauses import colon_type
from mlir_lens.dialects.common.functions import read_function
from mlir_lens.dialects.common.type_parameters import body_of, inner_type, unwraps
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Region
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

_TOKEN = DialectType("async.token")

syntax("async.func")(read_function)
unwraps("async.runtime.load", operand="storage", name="async.value")


@syntax("async.execute")
def read_execute(parser: OpParser) -> None:
    def unwrapped() -> Named:
        use = parser.use()
        parser.expect("as")
        name, type_ = parser.use("argument"), colon_type(parser)
        parser.operand("bodyOperands", use, type_)
        return Named(name, inner_type(parser, type_, "async.value"))

    if parser.peek("["):
        parser.operands("dependencies", parser.uses_in("[]"), _TOKEN)
    arguments = parser.delimited("()", unwrapped) if parser.peek("(") else []
    parser.results = [_TOKEN, *parser.optional_arrow_types()]
    parser.attr_dict_with_keyword()
    parser.region(arguments)


@directive("AwaitResultType", "async")
def awaited_type(parser: OpParser, operand: Slot, result: Slot) -> None:
    operand.types = [awaited := parser.type()]
    if body_of(awaited, "async.value"):
        result.types = [inner_type(parser, awaited, "async.value")]


@implements("async.execute")
class TaskBody(RegionContract):
    counterpart = "async value"

    def yielded_types(self, region: Region) -> Types:
        """The first result is the token, and the others wrap what is yielded."""
        return [None] * (len(region.op.results) - 1)
