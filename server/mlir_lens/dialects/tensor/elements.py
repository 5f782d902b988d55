"""Ops that look at or change one element of a tensor, or tell its sizes."""

from collections.abc import Sequence

from mlir_lens.dialects.common.checks import indexes
from mlir_lens.dialects.common.sizes import Dimension
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts
from mlir_lens.interfaces.bufferization_records import Access
from mlir_lens.interfaces.rewriting import Buffer, Index, InPlace, Rewrite, Writer, listed
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation


@implements("tensor.extract")
class Extract(Bufferizable, Rewrite):
    memref_name = "memref.load"


def store_element(element: Operand, buffer: Buffer, indices: Sequence[Index], out: Writer) -> None:
    place = listed([*map(out.index, indices)])
    out.emit(f"memref.store {out.name(element)}, {buffer.name}[{place}] : {out.spell(buffer.type)}")


checks("tensor.extract")(indexes("tensor"))


@implements("tensor.insert")
class Insert(DestinationStyle, InPlace):
    def update(self, op: Operation, out: Writer) -> None:
        store_element(op.operands[0], out.buffer(op.operands[1]), [*map(out.name, op.operands[2:])], out)


checks("tensor.insert")(indexes("dest"))


@implements("tensor.dim", "tensor.rank")
class ShapeQuery(Bufferizable, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access()

    def write(self, op: Operation, out: Writer) -> None:
        out.keep(name=op.name.replace("tensor.", "memref."))


implements("tensor.dim")(Dimension)
