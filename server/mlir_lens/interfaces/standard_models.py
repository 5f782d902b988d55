"""The bufferization models that most ops derive theirs from."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Transfer
from mlir_lens.interfaces.indices import SizedLike
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.type_conversion import default_space
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType


class DestinationStyle(Bufferizable, SizedLike):
    """Writes the operands of the segment `destination`, each of which becomes a result."""

    def reads(self, operand: Operand) -> bool:
        return True

    def access(self, operand: Operand, facts: Facts) -> Access:
        at = operand.op.parsed.segments.get(self.destination)
        if at is None or not at.start <= operand.index < at.stop:
            return Access(self.reads(operand))
        result = operand.op.results[operand.index - at.start]
        return Access(self.reads(operand), True, (Link(operand, result),))

    def forwarded(self, result: Value) -> Operand:
        return result.op.segment(self.destination)[result.index]


class View(Bufferizable):
    """Its result is a view on its first operand."""

    reads_source = False
    keeps_whole_buffer = True

    def access(self, operand: Operand, facts: Facts) -> Access:
        if operand.index:
            return Access(reads=True)
        return Access(
            self.reads_source, False, (Link(operand, operand.op.results[0], self.keeps_whole_buffer),)
        )


class Allocating(Bufferizable):
    """Its result gets a new buffer."""

    def space(self, result: Value, view: TypeView) -> Attribute | None:
        return default_space(view.facts.options, tensor_type(result), result.op)

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return layouts.identity(tensor_type(value), self.space(value, view))

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        if self.vanishes_unused and not decisions.is_used(op.results[0]):
            return []
        return [Transfer("allocation", op, op.results[0], f"{op.name} makes a new tensor")]


class Yielding(Bufferizable):
    """A terminator that hands its operands to the results of its parent."""

    def access(self, operand: Operand, facts: Facts) -> Access:
        result = operand.op.block.region.op.results[operand.index]
        return Access(True, False, (Link(operand, result),), pinned=True)
