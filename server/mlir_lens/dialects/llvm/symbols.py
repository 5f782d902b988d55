"""Functions, globals and aliases."""

from mlir_lens.dialects.common.clauses import read_clause, read_flag, read_symbol_definition
from mlir_lens.dialects.common.functions import FunctionBody, read_signature
from mlir_lens.dialects.llvm.keywords import read_calling_convention, read_symbol_keywords
from mlir_lens.interfaces.functions import VARIADIC, signature_of
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.attributes import UNIT, DialectAttr, StringAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Region
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("llvm.func")
def read_function(parser: OpParser) -> None:
    read_symbol_keywords(parser)
    read_calling_convention(parser)
    read_symbol_definition(parser)
    signature = read_signature(parser)
    if len(signature.type.results) > 1:
        parser.fail("an LLVM function has at most one result")
    if signature.is_variadic:
        parser.attributes[VARIADIC] = UNIT
    if parser.accept("vscale_range"):
        bounds = parser.bracketed() if parser.peek("(") else parser.expected("'('")
        parser.attributes["vscale_range"] = DialectAttr("llvm.vscale_range", bounds)
    read_clause(parser, "comdat", "comdat")
    parser.attr_dict_with_keyword()
    if parser.peek("{"):
        parser.region(signature.arguments)


@implements("llvm.func")
class Body(FunctionBody):
    def may_be_empty(self, region: Region) -> bool:
        return not signature_of(region.op).inputs


@syntax("llvm.mlir.global")
def read_global(parser: OpParser) -> None:
    read_symbol_keywords(parser)
    read_flag(parser, "constant", "constant")
    read_symbol_definition(parser)
    parser.expect("(")
    if not parser.peek(")"):
        parser.attributes["value"] = parser.attribute()
    parser.expect(")")
    read_clause(parser, "comdat", "comdat")
    parser.attr_dict()
    text = parser.attributes.get("value")
    if isinstance(text, StringAttr) and not parser.peek(":"):
        parser.attributes["global_type"] = TypeAttr(
            DialectType("llvm.array", f"{len(text.value.encode())} x i8")
        )
        return
    parser.expect(":")
    parser.attributes["global_type"] = TypeAttr(parser.type())
    if parser.peek("{"):
        parser.region()


@syntax("llvm.mlir.alias")
def read_alias(parser: OpParser) -> None:
    read_symbol_keywords(parser)
    read_symbol_definition(parser)
    parser.attr_dict()
    parser.expect(":")
    parser.attributes["alias_type"] = TypeAttr(parser.type())
    parser.region()


@implements("llvm.mlir.global", "llvm.mlir.alias")
class Initializer(RegionContract):
    adds_terminator = False

    def may_be_empty(self, region: Region) -> bool:
        return region.op.name == "llvm.mlir.global"

    def terminator(self, region: Region) -> str:
        return "llvm.return"

    def yielded_types(self, region: Region) -> Types:
        return [None]
