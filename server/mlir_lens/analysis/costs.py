"""Every allocation and copy that the pass emits for an op, and how large each is."""

from collections.abc import Iterable
from contextlib import suppress
from math import prod
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.interfaces.bufferization_records import Refusal, Transfer, relocation
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.indices import constant
from mlir_lens.ir import layouts
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import ShapedType


class Size(NamedTuple):
    """`amount` times the named `factors`, in bytes; or in elements, if their width is not known."""

    amount: int
    factors: tuple[str, ...] = ()
    in_bytes: bool = True

    @property
    def bytes(self) -> int | None:
        return self.amount if self.in_bytes and not self.factors else None


class Repetition(NamedTuple):
    """How many `times` an op runs, by the loops whose trip count is known."""

    times: int = 1
    in_unknown_loop: bool = False


class Cost(NamedTuple):
    transfer: Transfer
    size: Size
    repetition: Repetition

    @property
    def known_bytes(self) -> int:
        """The total, with each unknown factor taken as 1."""
        return self.size.amount * self.repetition.times


def size_of(item: Operand | Value) -> Size:
    type_ = item.type
    value = item if isinstance(item, Value) else item.value
    if not isinstance(type_, ShapedType) or not type_.ranked or value is None:
        return Size(1, (f"size({item.name})",), in_bytes=False)
    bits = type_.element.bits
    # Each element takes a whole power of two of bytes.
    numbers, factors = [1 << max((bits - 1).bit_length() - 3, 0) if bits else 1], []
    for dimension, static in enumerate(type_.shape):
        size = IndexValues().size(value, dimension) if static is None else static
        if isinstance(size, tuple):
            factors.append(f"dim({size[0].name}, {size[1]})")
        elif (number := constant(size)) is not None:
            numbers.append(number)
        elif isinstance(size, Operand):
            factors.append(size.name)
    return Size(prod(numbers), tuple(factors), in_bytes=bool(bits))


def repetition_of(op: Operation) -> Repetition:
    count, unknown = 1, False
    for outer in op.ancestors():
        flow = outer.interface(RegionFlow)
        if flow and flow.repeats(outer):
            trips = flow.trip_count(outer)
            count, unknown = count * (1 if trips is None else trips), unknown or trips is None
    return Repetition(count, unknown)


def operand_transfers(analysis: Bufferization, operand: Operand) -> list[Transfer]:
    """What one tensor operand costs: out of place, yielded from a loop, or in the wrong layout."""
    decisions, op = analysis.decisions, operand.op
    found = []
    if decisions.gets_new_buffer(operand):
        subject = decisions.copied_view(operand) or operand
        moved = relocation(op, subject, "it is out of place")[: 1 + decisions.copies(operand)]
        found += [transfer._replace(out_of_place=operand) for transfer in moved]
    if why := decisions.forced_copy(operand):
        found += relocation(op, operand, why)
    required = analysis.types.required(operand)
    if required and not layouts.casts_safely(have := analysis.types.view(op).of(operand), required):
        found += relocation(
            op, operand, f"{op.name} needs {required.text}, which {have.text} cannot be cast to"
        )
    return [transfer._replace(replaces_subject=True) for transfer in found]


def transfers_of(analysis: Bufferization, op: Operation) -> list[Transfer]:
    """Leaves out what depends on a type that cannot be worked out."""
    model = analysis.facts.model(op)
    tensors = [operand for operand in op.operands if operand.is_tensor]
    if model is None or not (tensors or any(result.is_tensor for result in op.results)):
        return []
    found: list[Transfer] = []
    with suppress(Refusal, *MALFORMED):
        for operand in tensors:
            found += operand_transfers(analysis, operand)
        found += model.transfers(op, analysis.decisions, analysis.types.view(op))
    return found


def costs_of(analysis: Bufferization, op: Operation) -> list[Cost]:
    transfers = transfers_of(analysis, op)
    return [Cost(transfer, size_of(transfer.subject), repetition_of(op)) for transfer in transfers]


def real_copies(costs: Iterable[Cost]) -> list[Cost]:
    return [cost for cost in costs if cost.transfer.kind == "copy" and not cost.transfer.folds]
