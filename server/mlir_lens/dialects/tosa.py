"""The custom syntax of TOSA's control flow, and of its ops that spell an enum by its bare name."""

from mlir_lens.dialects.common.clauses import colon_type, optional_region
from mlir_lens.dialects.common.loops import Bindings, read_bindings, read_while_loop
from mlir_lens.dialects.common.names import prefixed
from mlir_lens.ir.attributes import UNIT, StringAttr, TypeAttr
from mlir_lens.ir.types import ShapedType
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

_WITH_ENUMS = """
    apply_scale argmax cast_from_block_scaled cast_to_block_scaled clamp matmul_t_block_scaled max_pool2d
    maximum minimum reduce_max reduce_min rescale resize"""


@syntax(*prefixed("tosa.", _WITH_ENUMS))
def read_with_bare_enums(parser: OpParser) -> None:
    def entry() -> None:
        name = parser.string() if parser.peek('"') else parser.keyword()
        if not parser.accept("="):
            parser.attributes[name] = UNIT
        else:
            parser.attributes[name] = (
                parser.attribute() if parser.at_attribute() else StringAttr(parser.keyword())
            )

    uses = parser.uses()
    if parser.peek("{"):
        parser.delimited("{}", entry)
    parser.expect(":")
    signature = parser.function_type()
    parser.split_into_groups(uses, signature.inputs)
    parser.results = signature.results


@syntax("tosa.cond_if")
def read_conditional(parser: OpParser) -> None:
    condition = parser.use()
    names, uses = read_bindings(parser) if parser.peek("(") else Bindings()
    # Up to release 21, the condition's type is left out.
    parser.operand("condition", condition, parser.type() if parser.accept(":") else None)
    types = parser.delimited("()", parser.type) if names else []
    parser.operands("input_list", uses, types)
    parser.results = parser.optional_arrow_types()
    parser.region()
    optional_region(parser, "else")
    parser.attr_dict()


@syntax("tosa.while_loop")
def read_while(parser: OpParser) -> None:
    read_while_loop(parser, "input_list")


@directive("VariableOpTypeOrInitialValue", "tosa")
def variable_type_or_value(parser: OpParser, _shape: Slot, element: Slot, initial: Slot) -> None:
    if parser.accept("="):
        initial.attribute = parser.attribute()
    type_ = initial.attribute.type if initial.attribute else colon_type(parser)
    element.attribute = TypeAttr(type_.element) if isinstance(type_, ShapedType) else None
