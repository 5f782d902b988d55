"""The custom syntax of the pattern interpreter's ops."""

from mlir_lens.dialects.common.clauses import read_named_values, read_typed_uses
from mlir_lens.dialects.common.functions import read_function
from mlir_lens.dialects.common.pdl_ranges import range_of, read_range_type
from mlir_lens.ir.attributes import UNIT
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

syntax("pdl_interp.func")(read_function)
directive("CreateOperationOpAttributes", "pdl_interp")(read_named_values)
directive("RangeType", "pdl_interp")(read_range_type)


@directive("CreateOperationOpResults", "pdl_interp")
def created_results(parser: OpParser, values: Slot, types: Slot, inferred: Slot) -> None:
    if not parser.accept("->"):
        return
    if parser.accept("<"):
        parser.expect("inferred", ">")
        inferred.attribute = UNIT
    else:
        read_typed_uses(parser, values, types)


@syntax("pdl_interp.foreach")
def read_foreach(parser: OpParser) -> None:
    item = parser.typed_argument()
    parser.expect("in")
    parser.operand("values", parser.use(), range_of(item.type))
    parser.region([item])
    parser.attr_dict()
    parser.expect("->")
    parser.successor()
