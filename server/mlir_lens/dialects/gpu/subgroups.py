"""The ops that the threads of a subgroup or workgroup carry out together."""

from mlir_lens.dialects.common.clauses import read_operands_in_parentheses
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Region
from mlir_lens.ir.types import INDEX, DialectType, VectorType
from mlir_lens.syntax.formats.attribute_forms import read_attribute
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.syntax.term_lexer import keyword_type


@directive("AllReduceOperation", "gpu")
def reduction_kind(parser: OpParser, kind: Slot) -> None:
    if parser.peek_keyword():
        declared = next(it for it in parser.definition.attributes if it.name == kind.name)
        kind.attribute = read_attribute(parser, declared)


@infers_types("gpu.subgroup_mma_constant_matrix")
def infer_element(op: Reading) -> None:
    matrix = op.type_of("res")
    if isinstance(matrix, DialectType):
        op.infer("value", keyword_type(matrix.body.partition(",")[0].rpartition("x")[2].strip()))


@syntax("gpu.warp_execute_on_lane_0")
def read_single_lane(parser: OpParser) -> None:
    parser.expect("(")
    parser.operand("laneid", parser.use(), INDEX)
    parser.expect(")", "[")
    parser.attributes["warp_size"] = IntegerAttr(parser.integer())
    parser.expect("]")
    if parser.accept("args"):
        read_operands_in_parentheses(parser, "args")
    parser.results = parser.optional_arrow_types()
    parser.region()
    parser.attr_dict()


@implements("gpu.warp_execute_on_lane_0")
class SingleLane(RegionFlow, RegionContract):
    def yielded_types(self, region: Region) -> Types:
        """A yielded vector is spread over the lanes, so its result is smaller."""
        return [None if isinstance(result.type, VectorType) else result.type for result in region.op.results]
