"""The custom syntax of the ops that stand for C and C++."""

from mlir_lens.dialects.common.clauses import optional_region, read_flag
from mlir_lens.dialects.common.functions import FunctionBody, read_function
from mlir_lens.dialects.common.loops import read_counted_loop
from mlir_lens.dialects.common.type_parameters import inner_type, unwraps
from mlir_lens.interfaces.verification import SymbolCall
from mlir_lens.ir.attributes import UNIT, StringAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.types import I1, DialectType, FunctionType
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax

syntax("emitc.func")(read_function)
unwraps("emitc.load", operand="operand", name="emitc.lvalue")


@infers_types("emitc.address_of")
def infer_address_of(op: Reading) -> None:
    value = inner_type(op.parser, op.type_of("reference"), "emitc.lvalue")
    op.infer("result", value and DialectType("emitc.ptr", value.text))


@infers_types("emitc.dereference")
def infer_dereference(op: Reading) -> None:
    value = inner_type(op.parser, op.type_of("pointer"), "emitc.ptr")
    op.infer("result", value and DialectType("emitc.lvalue", value.text))


@directive("EmitCGlobalOpTypeAndInitialValue", "emitc")
@directive("EmitCFieldOpTypeAndInitialValue", "emitc")
def type_and_initial_value(parser: OpParser, type_: Slot, initial: Slot) -> None:
    type_.attribute = TypeAttr(parser.type())
    if parser.accept("="):
        initial.attribute = parser.attribute()


@syntax("emitc.include")
def read_include(parser: OpParser) -> None:
    is_standard = parser.accept("<")
    parser.attributes["include"] = StringAttr(parser.string())
    if is_standard:
        parser.expect(">")
        parser.attributes["is_standard_include"] = UNIT


syntax("emitc.for")(read_counted_loop)


@syntax("emitc.if")
def read_conditional(parser: OpParser) -> None:
    parser.operand("condition", parser.use(), I1)
    parser.region()
    optional_region(parser, "else")
    parser.attr_dict()


@syntax("emitc.do")
def read_do_while(parser: OpParser) -> None:
    parser.region()
    parser.expect("while")
    parser.region()
    parser.attr_dict_with_keyword()


@syntax("emitc.expression")
def read_expression(parser: OpParser) -> None:
    """The body calls its arguments by the operands' names, so we take those to mean the values outside."""
    parser.definition = parser.definition._replace(traits=parser.definition.traits - {"IsolatedFromAbove"})
    uses = parser.uses()
    read_flag(parser, "noinline", "do_not_inline")
    parser.expect(":")
    # Up to release 21 there are no operands, and the type is that of the result.
    signature = parser.function_type() if parser.peek("(") else FunctionType([], [parser.type()])
    parser.operands("defs", uses, signature.inputs)
    parser.results = signature.results
    parser.attr_dict_with_keyword()
    parser.region()
    parser.attr_dict()


implements("emitc.func")(FunctionBody)
implements("emitc.call")(SymbolCall)
