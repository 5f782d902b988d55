"""The custom syntax of SPIR-V's modules, functions, variables, constants and control flow."""

from mlir_lens.dialects.common.branches import forwards, read_successor, read_switch_destinations
from mlir_lens.dialects.common.clauses import colon_type, read_clause, read_symbol, read_symbol_definition
from mlir_lens.dialects.common.functions import read_function, read_signature
from mlir_lens.dialects.common.type_parameters import inner_type
from mlir_lens.interfaces.verification import SymbolCall, names_symbol
from mlir_lens.ir.attributes import ArrayAttr, StringAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.types import I1, Type
from mlir_lens.syntax.formats.hooks import directive
from mlir_lens.syntax.parser import OpParser, syntax

syntax("spirv.ARM.Graph")(read_function)
directive("SwitchOpCases", "spirv")(read_switch_destinations)


@syntax("spirv.module")
def read_module(parser: OpParser) -> None:
    if parser.peek("@"):
        read_symbol_definition(parser)
    for model in ("addressing_model", "memory_model"):
        parser.attributes[model] = StringAttr(parser.keyword())
    if parser.accept("requires"):
        parser.attributes["vce_triple"] = parser.attribute()
    parser.attr_dict_with_keyword()
    parser.region()


@syntax("spirv.func")
def read_spirv_function(parser: OpParser) -> None:
    read_symbol_definition(parser)
    arguments = read_signature(parser).arguments
    parser.attributes["function_control"] = StringAttr(parser.string())
    parser.attr_dict_with_keyword()
    if parser.peek("{"):
        parser.region(arguments)


@syntax("spirv.EntryPoint", "spirv.ARM.GraphEntryPoint")
def read_entry_point(parser: OpParser) -> None:
    if parser.definition.name == "spirv.EntryPoint":
        parser.attributes["execution_model"] = StringAttr(parser.string())
    parser.attributes["fn"], *interface = parser.separated(lambda: read_symbol(parser))
    parser.attributes["interface"] = ArrayAttr(interface)


@syntax("spirv.ExecutionMode")
def read_execution_mode(parser: OpParser) -> None:
    parser.attributes["fn"] = read_symbol(parser)
    parser.attributes["execution_mode"] = StringAttr(parser.string())
    parser.attributes["values"] = ArrayAttr(parser.separated(parser.attribute) if parser.accept(",") else [])


def _read_variable_type(parser: OpParser) -> Type:
    read_clause(parser, "bind", "descriptor_set", "binding")
    read_clause(parser, "built_in", "built_in")
    parser.attr_dict()
    return colon_type(parser)


@syntax("spirv.GlobalVariable")
def read_global_variable(parser: OpParser) -> None:
    read_symbol_definition(parser)
    read_clause(parser, "initializer", "initializer")
    parser.attributes["type"] = TypeAttr(_read_variable_type(parser))


@syntax("spirv.Variable")
def read_variable(parser: OpParser) -> None:
    initial = parser.uses_in("()") if parser.accept("init") else []
    pointer = _read_variable_type(parser)
    parser.operands("initializer", initial, inner_type(parser, pointer, "spirv.ptr"))
    parser.results = [pointer]


@syntax("spirv.Constant")
def read_constant(parser: OpParser) -> None:
    value = parser.attributes["value"] = parser.attribute()
    parser.results = [parser.type() if parser.accept(":") else value.type]


@syntax("spirv.SpecConstant")
def read_specialization_constant(parser: OpParser) -> None:
    read_symbol_definition(parser)
    read_clause(parser, "spec_id", "spec_id")
    parser.expect("=")
    parser.attributes["default_value"] = parser.attribute()


@syntax("spirv.SpecConstantComposite", "spirv.EXT.SpecConstantCompositeReplicate")
def read_composite_constant(parser: OpParser) -> None:
    read_symbol_definition(parser)
    parts = parser.delimited("()", lambda: read_symbol(parser))
    if parser.definition.name.endswith("Replicate") and parts:
        parser.attributes["constituent"] = parts[0]
    else:
        parser.attributes["constituents"] = ArrayAttr(parts)
    parser.attributes["type"] = TypeAttr(colon_type(parser))


@syntax("spirv.SpecConstantOperation")
def read_wrapped_operation(parser: OpParser) -> None:
    """The wrapped op has no braces around it, so its operands count as this op's."""
    parser.expect("wraps")
    parser.string()
    uses = parser.uses_in("()")
    if parser.peek("<"):
        parser.bracketed()
    parser.attr_dict()
    parser.expect(":")
    signature = parser.function_type()
    parser.operands("wrapped", uses, signature.inputs)
    parser.results = signature.results
    parser.optional_location()
    parser.attr_dict()


@syntax("spirv.mlir.loop", "spirv.mlir.selection")
def read_structured_control_flow(parser: OpParser) -> None:
    if parser.accept("control"):
        parser.attributes[parser.definition.attributes[0].name] = StringAttr(parser.bracketed())
    parser.results = parser.types() if parser.accept("->") else []
    parser.region()


@syntax("spirv.BranchConditional")
def read_conditional_branch(parser: OpParser) -> None:
    parser.operand("condition", parser.use(), I1)
    if parser.peek("["):
        parser.attributes["branch_weights"] = parser.attribute()
    for group in ("trueTargetOperands", "falseTargetOperands"):
        parser.expect(",")
        read_successor(parser, group)


forwards("spirv.Branch", "targetOperands")
forwards("spirv.BranchConditional", "trueTargetOperands", "falseTargetOperands")
implements("spirv.FunctionCall")(SymbolCall)


names_symbol("variable", "spirv.mlir.addressof")
names_symbol("spec_const", "spirv.mlir.referenceof")
names_symbol("fn", "spirv.EntryPoint")
