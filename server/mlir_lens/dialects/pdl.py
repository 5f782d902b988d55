"""The custom syntax of rewrite patterns."""

from mlir_lens.dialects.common.clauses import read_named_values
from mlir_lens.dialects.common.pdl_ranges import read_range_type
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser

directive("OperationOpAttributes", "pdl")(read_named_values)
directive("RangeType", "pdl")(read_range_type)


@directive("ResultsValueType", "pdl")
def results_type(parser: OpParser, index: Slot, result: Slot) -> None:
    if index.attribute:
        parser.expect("->")
    result.types = [parser.type() if index.attribute else DialectType("pdl.range", "value")]
