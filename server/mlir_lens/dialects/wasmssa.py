"""The custom syntax and the result types of WebAssembly's ops."""

from mlir_lens.dialects.common.clauses import colon_type, optional_region, read_flag, read_symbol_definition
from mlir_lens.dialects.common.functions import read_function
from mlir_lens.dialects.common.type_parameters import inner_type
from mlir_lens.interfaces.verification import SymbolUse
from mlir_lens.ir.attributes import UNIT, StringAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.terms import Term
from mlir_lens.ir.types import DialectType, Type
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax


def _local_of(value: Term) -> Type:
    return DialectType("wasmssa", f"local ref to {value.text}")


@infers_types("wasmssa.local")
def infer_local(op: Reading) -> None:
    op.infer("result", _local_of(op.attributes["type"]))


@syntax("wasmssa.local_get", "wasmssa.local_set", "wasmssa.local_tee")
def read_local_access(parser: OpParser) -> None:
    variable = parser.use()
    parser.expect(":")
    if parser.peek("!"):
        reference = parser.type()
        value = inner_type(parser, reference, "wasmssa", after=r"local\s+ref\s+to")
    else:
        parser.expect("ref", "to")
        reference = _local_of(value := parser.type())
    parser.operand("localVar", variable, reference)
    if len(parser.definition.operands) > 1:
        parser.expect("to")
        parser.operand("value", parser.use(), colon_type(parser))
    parser.attr_dict()
    parser.results = [value] * len(parser.definition.results)


@directive("ElseRegion", "wasmssa")
def else_region(parser: OpParser, _region: Slot) -> None:
    optional_region(parser, "else")


@syntax("wasmssa.func")
def read_wasmssa_function(parser: OpParser) -> None:
    read_flag(parser, "exported", "exported")
    read_function(parser)


@syntax("wasmssa.global")
def read_global_variable(parser: OpParser) -> None:
    read_flag(parser, "exported", "exported")
    read_symbol_definition(parser)
    parser.attributes["type"] = TypeAttr(parser.type())
    read_flag(parser, "mutable", "isMutable")
    parser.expect(":")
    parser.region()


@syntax("wasmssa.import_global")
def read_imported_global(parser: OpParser) -> None:
    parser.attributes["importName"] = StringAttr(parser.string())
    parser.expect("from")
    parser.attributes["moduleName"] = StringAttr(parser.string())
    parser.expect("as")
    read_symbol_definition(parser)
    # MLIR lets any word stand here, and its own examples give a visibility.
    if parser.peek_keyword() and parser.keyword() == "mutable":
        parser.attributes["isMutable"] = UNIT
    parser.attributes["type"] = TypeAttr(colon_type(parser))


@implements("wasmssa.global_get")
class UncheckedUse(SymbolUse):
    """MLIR does not look the global up, although ODS says that it does."""

    attribute = ""
