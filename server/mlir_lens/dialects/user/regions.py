"""An op that runs its regions on some of its operands, and has what they yield as its results."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.user.behaviour import Reference, operands_named
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, unknown_access
from mlir_lens.interfaces.buffers import Handover, HandsOver, exits_of
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.type_conversion import common_type
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType


class ThroughRegions(Bufferizable, HandsOver):
    """`entering` are the operands that become each region's arguments, and `terminator` the op that yields.

    `others` answers for the remaining operands, of which nothing is known without it.
    """

    def __init__(self, entering: Sequence[Reference], terminator: str, others: Bufferizable | None) -> None:
        self._entering = entering
        self._terminator = terminator
        self._others = others

    def _entries(self, op: Operation) -> Iterator[tuple[Operand, Value]]:
        operands = operands_named(op, *self._entering)
        for region in op.regions:
            if len(region.arguments) == len(operands):
                yield from zip(operands, region.arguments, strict=True)

    def exits(self, op: Operation) -> Iterator[tuple[Operand, Value]]:
        for end in (end for region in op.regions for end in exits_of(region)):
            if end.name == self._terminator and len(end.operands) == len(op.results):
                yield from zip(end.operands, op.results, strict=True)

    def handovers(self, op: Operation) -> Iterator[Handover]:
        pairs = (*self._entries(op), *self.exits(op))
        return (Handover(operand, value) for operand, value in pairs if not operand.is_tensor)

    def access(self, operand: Operand, facts: Facts) -> Access:
        arguments = [value for source, value in self._entries(operand.op) if source is operand]
        if not arguments or not all(value.is_tensor for value in arguments):
            return self._others.access(operand, facts) if self._others else unknown_access(operand)
        return Access(links=[Link(operand, argument) for argument in arguments])

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        yielded = [] if value.is_argument else [use for use, it in self.exits(value.op) if it is value]
        links = [Link(operand, value, definite=len(yielded) == 1) for operand in yielded]
        return links or super().sources(value, facts)

    def read_only_reason(self, value: Value) -> str | None:
        """A tensor in a wrapper, such as a secret, is not followed, so it is free only at its last use."""
        source = next((use for use, it in self._entries(value.op) if it is value), None)
        if source and (source.is_tensor or (source.value and len(source.value.uses) == 1)):
            return None
        return super().read_only_reason(value)

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        links = [
            link for link in self.sources(value, view.facts) if link.equivalent and link.operand.is_tensor
        ]
        if not links:
            return super().predicted_type(value, view)
        return common_type(value, [view.of(link.operand) for link in links])


class RunsOnce(RegionFlow):
    def __init__(self, entering: Sequence[Reference]) -> None:
        self._entering = entering

    def entering(self, op: Operation) -> Sequence[Operand]:
        return operands_named(op, *self._entering)


class Yield(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        parent = operand.op.block.region.op
        model = facts.model(parent)
        if not isinstance(model, ThroughRegions):
            return unknown_access(operand)
        results = [value for source, value in model.exits(parent) if source is operand and value.is_tensor]
        links = [link for it in results for link in model.sources(it, facts) if link.operand is operand]
        return Access(True, False, links, pinned=True)
