"""The custom syntax of the ops that stand for C and C++."""

from mlir_lens.dialects.common.clauses import optional_region, read_flag
from mlir_lens.dialects.common.functions import FunctionBody, read_function
from mlir_lens.dialects.common.type_parameters import inner_type, unwraps
from mlir_lens.dialects.directives import switch_regions
from mlir_lens.interfaces.verification import SymbolCall
from mlir_lens.ir.attributes import UNIT, StringAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.shapes import Named
from mlir_lens.ir.types import I1, INDEX, DialectType, FunctionType
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax

syntax("emitc.func")(read_function)
directive("SwitchCases", "emitc")(switch_regions)
unwraps("emitc.load", operand="operand", name="emitc.lvalue")


@infers_types("emitc.address_of")
def address_of(op: Reading) -> None:
    value = inner_type(op.parser, op.type_of("reference"), "emitc.lvalue")
    op.infer("result", value and DialectType("emitc.ptr", value.text))


@infers_types("emitc.dereference")
def dereference(op: Reading) -> None:
    value = inner_type(op.parser, op.type_of("pointer"), "emitc.ptr")
    op.infer("result", value and DialectType("emitc.lvalue", value.text))


@directive("EmitCGlobalOpTypeAndInitialValue", "emitc")
@directive("EmitCFieldOpTypeAndInitialValue", "emitc")
def type_and_initial_value(parser: OpParser, type_: Slot, initial: Slot) -> None:
    type_.attribute = TypeAttr(parser.type())
    if parser.accept("="):
        initial.attribute = parser.attribute()


@syntax("emitc.include")
def include(parser: OpParser) -> None:
    is_standard = parser.accept("<")
    parser.attributes["include"] = StringAttr(parser.string())
    if is_standard:
        parser.expect(">")
        parser.attributes["is_standard_include"] = UNIT


@syntax("emitc.for")
def for_loop(parser: OpParser) -> None:
    counter = parser.use("argument")
    bounds = {}
    for word, group in (("=", "lowerBound"), ("to", "upperBound"), ("step", "step")):
        parser.expect(word)
        bounds[group] = parser.use()
    type_ = parser.type() if parser.accept(":") else INDEX
    for group, use in bounds.items():
        parser.operand(group, use, type_)
    parser.region([Named(counter, type_)])
    parser.attr_dict()


@syntax("emitc.if")
def conditional(parser: OpParser) -> None:
    parser.operand("condition", parser.use(), I1)
    parser.region()
    optional_region(parser, "else")
    parser.attr_dict()


@syntax("emitc.do")
def do_while(parser: OpParser) -> None:
    parser.region()
    parser.expect("while")
    parser.region()
    parser.attr_dict_with_keyword()


@syntax("emitc.expression")
def expression(parser: OpParser) -> None:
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
