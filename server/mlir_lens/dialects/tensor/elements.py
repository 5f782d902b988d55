"""Ops that look at or change one element of a tensor, or tell its sizes."""

from collections.abc import Sequence

from mlir_lens.dialects.common.checks import indexes
from mlir_lens.dialects.common.sizes import Dimension
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts
from mlir_lens.interfaces.bufferization_records import Access
from mlir_lens.interfaces.places import AccessesPlace, Place
from mlir_lens.interfaces.rewriting import InPlace, Rewrite, Writer
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.rewrite.ops import Index


@implements("tensor.extract")
class Extract(Bufferizable, Rewrite):
    memref_name = "memref.load"


def store_element(element: Operand, buffer: Value, indices: Sequence[Index], out: Writer) -> None:
    out.builder.create("memref.store", [out.scalar(element), buffer, *map(out.index, indices)])


checks("tensor.extract")(indexes("tensor"))


@implements("tensor.insert")
class Insert(DestinationStyle, InPlace):
    def update(self, op: Operation, out: Writer) -> None:
        store_element(op.operands[0], out.buffer(op.operands[1]), [*map(out.scalar, op.operands[2:])], out)


checks("tensor.insert")(indexes("dest"))


@implements("tensor.extract", "tensor.insert")
class OneElement(AccessesPlace):
    def place(self, op: Operation) -> Place:
        indices, ones = op.segment("indices"), [1] * len(op.segment("indices"))
        if op.segment("dest"):
            return Place(op.operand("dest"), op.operands[0], Slice(indices, ones, ones))
        return Place(op.operands[0], op.results[0], Slice(indices, ones, ones))


@implements("tensor.dim", "tensor.rank")
class ShapeQuery(Bufferizable, Rewrite):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access()

    def write(self, op: Operation, out: Writer) -> None:
        out.keep(op.name.replace("tensor.", "memref."))


implements("tensor.dim")(Dimension)
