"""Ops that make buffers, and the scope that frees those on the stack."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import ranked, sized_by
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.indices import Mixed, Sized
from mlir_lens.interfaces.verification import RegionContract, SymbolUse, checks
from mlir_lens.ir.attributes import AffineMapAttr, StridedLayout, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation, Region, Value
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import MemRefType, ShapedType
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted

implements("memref.alloca_scope")(RegionFlow)


@syntax("memref.alloca_scope")
def read_scope(parser: OpParser) -> None:
    parser.results = parser.optional_arrow_types()
    parser.region()
    parser.attr_dict()


@implements("memref.alloc", "memref.alloca")
class Allocation(Sized):
    """The operands of `segment` give the dynamic sizes in turn."""

    segment = "dynamicSizes"

    def size(self, result: Value, dimension: int) -> Mixed | None:
        if not isinstance(result.type, ShapedType):
            return None
        return result.op.segment(self.segment)[result.type.shape[:dimension].count(None)]


@implements("memref.realloc")
class Reallocation(Allocation):
    segment = "dynamicResultSize"


@implements("memref.view")
class ViewOfBytes(Allocation):
    segment = "sizes"


checks("memref.alloc", "memref.alloca")(sized_by(Allocation.segment))
checks("memref.view")(sized_by(ViewOfBytes.segment))


@checks("memref.alloc", "memref.alloca")
def check_layout_symbols(op: Operation) -> Iterator[str]:
    result, given = ranked(op.results[0]), len(op.segment("symbolOperands"))
    layout = result.layout if isinstance(result, MemRefType) else None
    if isinstance(layout, StridedLayout):
        wanted = (layout.offset, *layout.strides).count(None)
    else:
        wanted = layout.symbols if isinstance(layout, AffineMapAttr) else given if layout else 0
    if given != wanted:
        yield f"is given {counted(given, 'symbol')}, but the layout of {result} has {wanted}"


@implements("memref.alloca_scope")
class ScopeBody(RegionContract):
    def terminator(self, region: Region) -> str:
        return "memref.alloca_scope.return"


@implements("memref.get_global")
class UseOfGlobal(SymbolUse):
    attribute = "name"
    targets = ("memref.global",)

    def mismatches(self, op: Operation, target: Operation) -> Iterator[str]:
        declared = target.attributes["type"]
        if isinstance(declared, TypeAttr) and surely_differ(op.results[0].type, declared.value):
            yield f"states the type {op.results[0].type}, but the global has {declared}"
