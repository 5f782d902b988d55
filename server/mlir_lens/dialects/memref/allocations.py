"""Ops that make buffers, and the scope that frees those on the stack."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import sized_by
from mlir_lens.dialects.common.sizes import GivenSizes
from mlir_lens.interfaces.buffers import KeepsContents, YieldedResults
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.required import ranked
from mlir_lens.interfaces.verification import RegionContract, checks
from mlir_lens.ir.attributes import AffineMapAttr, StridedLayout
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted


@syntax("memref.alloca_scope")
def read_scope(parser: OpParser) -> None:
    parser.results = parser.optional_arrow_types()
    parser.region()
    parser.attr_dict()


@prints("memref.alloca_scope")
def print_scope(out: OpPrinter) -> str:
    return f"{out.arrow_types(True)} {REGION}{out.dictionary()}"


@implements("memref.alloca_scope")
class Scope(RegionFlow, YieldedResults, RegionContract):
    def terminator(self, region: Region) -> str:
        return "memref.alloca_scope.return"


implements("memref.alloc", "memref.alloca")(GivenSizes)


checks("memref.alloc", "memref.alloca")(sized_by(GivenSizes.segment))


@checks("memref.alloc", "memref.alloca")
def check_layout_symbols(op: Operation) -> Iterator[str]:
    result, given = ranked(op.results[0]), len(op.segment("symbolOperands"))
    layout = result.layout if isinstance(result, MemRefType) else None
    if isinstance(layout, StridedLayout):
        wanted = (layout.offset, *layout.strides).count(None)
    else:
        wanted = given if layout else 0
        if isinstance(layout, AffineMapAttr):
            wanted = 0 if layout.is_identity else layout.symbols
    if given != wanted:
        yield f"is given {counted(given, 'symbol')}, but the layout of {result} has {wanted}"


@implements("memref.realloc")
class Reallocation(GivenSizes, KeepsContents):
    segment = "dynamicResultSize"
