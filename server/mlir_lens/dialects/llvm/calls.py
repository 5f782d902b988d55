"""Calls, with and without unwinding, and inline assembly."""

from collections.abc import Sequence

from mlir_lens.dialects.common.branches import forwards, read_successor
from mlir_lens.dialects.common.clauses import read_clause, read_flag, read_operands_in_parentheses
from mlir_lens.dialects.common.functions import read_signature
from mlir_lens.dialects.llvm.keywords import read_calling_convention
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.interfaces.functions import called_function, is_variadic, signature_of
from mlir_lens.interfaces.verification import SymbolCall
from mlir_lens.ir.attributes import ArrayAttr, DenseArrayAttr, DialectAttr, StringAttr, SymbolRefAttr, is_true
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import I32
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, Use, syntax


@directive("OpBundles", "llvm")
def read_bundles(parser: OpParser, *_: Slot) -> None:
    """`["tag"(%a, %b : type, type), …]`, if it comes next."""

    def bundle() -> tuple[StringAttr, int]:
        return StringAttr(parser.string()), len(read_operands_in_parentheses(parser, "op_bundle_operands"))

    bundles = parser.delimited("[]", bundle) if parser.peek("[") else []
    parser.attributes["op_bundle_sizes"] = DenseArrayAttr([count for _, count in bundles], I32)
    if bundles:
        parser.attributes["op_bundle_tags"] = ArrayAttr([tag for tag, _ in bundles])


def _read_callee(parser: OpParser) -> Use | None:
    """Gives the pointer of an indirect call."""
    if parser.at_use():
        return parser.use()
    parser.attributes["callee"] = SymbolRefAttr([parser.symbol_name()])
    return None


def _read_ending(parser: OpParser, group: str, pointer: Use | None, arguments: Sequence[Use]) -> None:
    """`vararg(type) [bundles] {attributes} : pointer type, (types) -> type`"""
    read_clause(parser, "vararg", "var_callee_type")
    read_bundles(parser)
    parser.attr_dict()
    parser.expect(":")
    if pointer is not None:
        parser.operand(group, pointer, parser.type())
        parser.expect(",")
    if parser.peek("!"):
        signature = parser.function_type()
    else:
        signature = read_signature(parser).type
        del parser.attributes["function_type"]
    if len(signature.results) > 1:
        parser.fail("a call has at most one result")
    parser.operands(group, arguments, signature.inputs)
    parser.results = signature.results


@syntax("llvm.call")
def read_call(parser: OpParser) -> None:
    read_calling_convention(parser)
    if kind := parser.accept_keyword("none", "tail", "musttail", "notail"):
        parser.attributes["TailCallKind"] = DialectAttr("llvm.tailcallkind", kind)
    _read_ending(parser, "callee_operands", _read_callee(parser), parser.uses_in("()"))


@implements("llvm.call")
class DirectCall(SymbolCall):
    targets = ("llvm.func", "llvm.mlir.ifunc", "llvm.mlir.alias")

    def arguments(self, op: Operation) -> Sequence[Operand]:
        passed, callee = op.segment("callee_operands"), called_function(op)
        return passed[: len(signature_of(callee).inputs)] if callee and is_variadic(callee) else passed


@syntax("llvm.call_intrinsic")
def read_intrinsic_call(parser: OpParser) -> None:
    parser.attributes["intrin"] = StringAttr(parser.string())
    _read_ending(parser, "args", None, parser.uses_in("()"))


@syntax("llvm.invoke")
def read_invoke(parser: OpParser) -> None:
    read_calling_convention(parser)
    pointer, arguments = _read_callee(parser), parser.uses_in("()")
    parser.expect("to")
    read_successor(parser, "normalDestOperands")
    parser.expect("unwind")
    read_successor(parser, "unwindDestOperands")
    _read_ending(parser, "callee_operands", pointer, arguments)


forwards("llvm.invoke", "normalDestOperands", "unwindDestOperands")


@syntax("llvm.landingpad")
def read_landing_pad(parser: OpParser) -> None:
    read_flag(parser, "cleanup", "cleanup")
    while parser.accept("("):
        if not parser.accept_keyword("catch", "filter"):
            parser.expected("'catch' or 'filter'")
        parser.typed_operands(parser.definition.operands[0].name)
        parser.expect(")")
    parser.attr_dict()
    parser.expect(":")
    parser.results = [parser.type()]


@implements("llvm.inline_asm")
class InlineAssembly(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        return [Effect("write"), Effect("read")] if is_true(op.attributes.get("has_side_effects")) else []
