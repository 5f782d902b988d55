"""Effects and a bufferization model for an op of which we only know what it reads, writes and aliases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from mlir_lens.dialects.table import results_named
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Transfer
from mlir_lens.interfaces.buffers import Handover, HandsOver
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.interfaces.standard_models import Allocating
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import MemRefType

# The name that ODS gives to operands or results, or a number, which counts from the end if negative.
Reference = str | int
_Item = TypeVar("_Item")


class Behaviour(NamedTuple):
    """With no `reads`, every tensor and memref is read. `aliases` pairs results with operands.

    An alias with no result stands for all the op's results, and one that is not whole for a view of a part.
    """

    reads: Sequence[Reference] | None = None
    writes: Sequence[Reference] = ()
    allocates: Sequence[Reference] = ()
    frees: Sequence[Reference] = ()
    aliases: Sequence[tuple[Reference | None, Reference, bool]] = ()

    @property
    def uses_names(self) -> bool:
        aliased = [reference for alias in self.aliases for reference in alias]
        references = [*(self.reads or ()), *self.writes, *self.allocates, *self.frees, *aliased]
        return any(isinstance(reference, str) for reference in references)

    def read_operands(self, op: Operation) -> list[Operand]:
        if self.reads is not None:
            return operands_named(op, *self.reads)
        return [it for it in op.operands if it.is_tensor or isinstance(it.type, MemRefType)]

    def handovers(self, op: Operation) -> Iterator[Handover]:
        """An op of unknown syntax may state no types, so all that is no tensor may be a memref."""
        for result, operand, is_whole in self.aliases:
            results = () if result is None else _results(op, result)
            for source, value in zip(operands_named(op, operand), results, strict=False):
                if not source.is_tensor:
                    yield Handover(source, value, "alias" if is_whole else "view")

    def links(self, op: Operation) -> Iterator[Link]:
        for result, operand, is_whole in self.aliases:
            results = op.results if result is None else _results(op, result)
            tensors = [it for it in operands_named(op, operand) if it.is_tensor]
            for source, value in zip(tensors, results, strict=False):
                # Which result goes with which destination is a guess, which other types prove wrong.
                if result is not None or not surely_differ(source.type, value.type):
                    yield Link(source, value, is_whole)


def _numbered(items: Sequence[_Item], number: int) -> Sequence[_Item]:
    return [items[number]] if -len(items) <= number < len(items) else []


def operands_named(op: Operation, *references: Reference) -> list[Operand]:
    groups = [op.segment(it) if isinstance(it, str) else _numbered(op.operands, it) for it in references]
    return [*dict.fromkeys(operand for group in groups for operand in group)]


def _results(op: Operation, *references: Reference) -> list[Value]:
    groups = [
        results_named(op, it) if isinstance(it, str) else _numbered(op.results, it) for it in references
    ]
    return [*dict.fromkeys(result for group in groups for result in group)]


class BehaviourEffects(MemoryEffects):
    """Tensors are values, so using one has no effect on memory."""

    def __init__(self, behaviour: Behaviour, seen_by_passes: bool) -> None:
        self._behaviour = behaviour
        self.seen_by_passes = seen_by_passes

    def effects(self, op: Operation) -> Sequence[Effect]:
        behaviour = self._behaviour
        effects = [
            *[Effect("read", operand) for operand in behaviour.read_operands(op)],
            *[Effect("write", operand) for operand in operands_named(op, *behaviour.writes)],
            *[Effect("free", operand, full_region=True) for operand in operands_named(op, *behaviour.frees)],
            *[Effect("allocate", result, full_region=True) for result in _results(op, *behaviour.allocates)],
        ]
        return [effect for effect in effects if effect.target and not effect.target.is_tensor]


class BehaviourHandovers(HandsOver):
    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour

    def handovers(self, op: Operation) -> Iterator[Handover]:
        return self._behaviour.handovers(op)


class BehaviourModel(Allocating):
    """A tensor result that aliases no operand gets a new buffer."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour

    def access(self, operand: Operand, facts: Facts) -> Access:
        behaviour, op = self._behaviour, operand.op
        links = [link for link in behaviour.links(op) if link.operand is operand]
        return Access(
            operand in behaviour.read_operands(op), operand in operands_named(op, *behaviour.writes), links
        )

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        if value.is_argument or self.sources(value, view.facts):
            return Bufferizable.buffer_type(self, value, view)
        return super().buffer_type(value, view)

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        fresh = [result for result in op.results if result.is_tensor and not self.sources(result, view.facts)]
        return [Transfer("allocation", op, result, f"{op.name} makes a new tensor") for result in fresh]
