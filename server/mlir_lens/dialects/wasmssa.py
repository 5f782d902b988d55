"""The custom syntax and the result types of WebAssembly's ops."""

from mlir_lens.dialects.common.clauses import colon_type, optional_region, read_flag, read_symbol_definition
from mlir_lens.dialects.common.functions import read_function
from mlir_lens.dialects.common.type_parameters import unwraps
from mlir_lens.ir.attributes import StringAttr, TypeAttr
from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax

unwraps(
    "wasmssa.local_get", "wasmssa.local_tee", operand="localVar", name="wasmssa", after=r"local\s+ref\s+to"
)


@infers_types("wasmssa.local")
def local(op: Reading) -> None:
    op.infer("result", DialectType("wasmssa", f"local ref to {op.attributes['type'].text}"))


@directive("ElseRegion", "wasmssa")
def else_region(parser: OpParser, _region: Slot) -> None:
    optional_region(parser, "else")


@syntax("wasmssa.func")
def function(parser: OpParser) -> None:
    read_flag(parser, "exported", "exported")
    read_function(parser)


@syntax("wasmssa.global")
def global_variable(parser: OpParser) -> None:
    read_flag(parser, "exported", "exported")
    read_symbol_definition(parser)
    parser.attributes["type"] = TypeAttr(parser.type())
    read_flag(parser, "mutable", "isMutable")
    parser.expect(":")
    parser.region()


@syntax("wasmssa.import_global")
def imported_global(parser: OpParser) -> None:
    parser.attributes["importName"] = StringAttr(parser.string())
    parser.expect("from")
    parser.attributes["moduleName"] = StringAttr(parser.string())
    parser.expect("as")
    read_symbol_definition(parser)
    read_flag(parser, "mutable", "isMutable")
    parser.attributes["type"] = TypeAttr(colon_type(parser))
