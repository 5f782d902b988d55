"""Ops that make buffers, and the scope that frees those on the stack."""

from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.indices import Mixed, Sized
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Value
from mlir_lens.ir.types import ShapedType
from mlir_lens.syntax.parser import OpParser, syntax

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
