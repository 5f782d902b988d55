"""How ops hand memrefs on: as views, through regions and branches, and from globals."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import MemRefType

# "same" keeps every element at its indices, as a cast does. "view" is a part or another arrangement,
# which must not be freed. "alias" is anything else in the same buffer.
Relation = Literal["same", "view", "alias"]


class Handover(NamedTuple):
    """`value` may be the buffer that `operand` is."""

    operand: Operand
    value: Value
    relation: Relation = "same"


class HandsOver(Interface):
    def handovers(self, op: Operation) -> Iterable[Handover]:
        """All the ways by which the op's results and entry arguments get a buffer."""
        raise NotImplementedError


class NamesGlobal(Interface):
    """The op's result is the buffer of a global."""

    def declaration(self, op: Operation) -> Operation | None:
        raise NotImplementedError


class DeclaresGlobal(Interface):
    def is_constant(self, op: Operation) -> bool:
        raise NotImplementedError


class TakesAddress(Interface):
    """Marks an op that turns a memref into a number by which its memory can be reached."""


class Copies(Interface):
    """Marks an op that does nothing but copy the memref that it reads to the one that it writes."""


class Prints(Interface):
    """Marks an op whose write goes to the program's output, and to no buffer."""


class KeepsContents(Interface):
    """The op's new buffer holds what its first operand held, although it declares no read and no write."""


class OnlyHints(Interface):
    """Marks an op that declares an effect only so that passes keep it, such as a prefetch."""


class Synchronises(Interface):
    """Marks an op by which threads may agree on who uses other buffers, such as an atomic update."""


class RunsLater(Interface):
    """Marks an op that may go on using its buffers after it has ended, such as a DMA transfer."""


def is_memref(item: Value | Operand) -> bool:
    return isinstance(item.type, MemRefType)


def global_named_by(op: Operation) -> Operation | None:
    model = op.interface(NamesGlobal)
    return model.declaration(op) if model else None


def is_constant_global(op: Operation) -> bool:
    model = op.interface(DeclaresGlobal)
    return model is not None and model.is_constant(op)


def exits_of(region: Region) -> list[Operation]:
    """The terminators that leave the region."""
    return [end for block in region.blocks if (end := block.terminator) and not end.parsed.successors]


def pairwise_handovers(operands: Iterable[Operand], values: Iterable[Value]) -> Iterator[Handover]:
    return map(Handover, operands, values)


class SameBuffers(HandsOver):
    """Each result is the operand at its place, perhaps under another type."""

    def handovers(self, op: Operation) -> Iterable[Handover]:
        return pairwise_handovers(op.operands, op.results)


class ViewOfFirst(HandsOver):
    def handovers(self, op: Operation) -> Iterable[Handover]:
        return [Handover(op.operands[0], op.results[0], "view")]


class YieldedResults(HandsOver):
    """The results are what one of the regions yields."""

    def handovers(self, op: Operation) -> Iterator[Handover]:
        for region in op.regions:
            for end in exits_of(region):
                yield from pairwise_handovers(end.operands, op.results)


class CarriedValues(HandsOver):
    """A loop whose last operands start its last arguments, which its terminator gives the next values of."""

    def handovers(self, op: Operation) -> Iterator[Handover]:
        if count := len(op.results):
            body = op.regions[0]
            for given in (op.operands[-count:], *(end.operands for end in exits_of(body))):
                yield from pairwise_handovers(given, body.arguments[-count:])
                yield from pairwise_handovers(given, op.results)


def handovers_of(op: Operation) -> list[Handover]:
    """What the op itself hands on. For a terminator that leaves its region, ask its parent."""
    try:
        if model := op.interface(HandsOver):
            return [*model.handovers(op)]
        if branch := op.interface(Branch):
            blocks = enumerate(map(op.block.region.block_named, op.parsed.successors))
            pairs = [(branch.forwarded(op, number), block.arguments) for number, block in blocks if block]
            return [handover for pair in pairs for handover in pairwise_handovers(*pair)]
    except InvalidIR:
        return []
    if not op.parsed.understood:
        return []
    sources, results = [*filter(is_memref, op.operands)], [*filter(is_memref, op.results)]
    if op.has("SelectLikeOpInterface"):
        return [Handover(source, result) for source in sources for result in results]
    if op.has("ViewLikeOpInterface") and len(sources) == 1:
        return [Handover(sources[0], result, "alias") for result in results]
    return []
