"""Every allocation and copy that an op spells out or that the pass emits for it, and how large each is."""

from collections.abc import Iterable
from contextlib import suppress
from math import prod
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.cleanup import is_cleaned_up
from mlir_lens.analysis.memory.block_order import blocks_on_cycles
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.memory.rounds import counters_of
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.bufferization_records import Refusal, Transfer, relocation
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.ir import layouts
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_parse, rests_on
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
    """One that `is_written` stands in the text as such, and is not bufferization's doing."""

    transfer: Transfer
    size: Size
    repetition: Repetition
    is_written: bool = False

    @property
    def known_bytes(self) -> int:
        """The total, with each unknown factor taken as 1."""
        return self.size.amount * self.repetition.times


def size_of(item: Operand | Value) -> Size:
    type_ = item.type
    value = item if isinstance(item, Value) else item.value
    if not isinstance(type_, ShapedType) or not type_.ranked or value is None:
        return Size(1, (f"size({item.name})",), in_bytes=False)
    width, evaluation = layouts.element_bytes(type_.element), Evaluation({})
    numbers, factors = [width or 1], []
    for dimension, known in enumerate(type_.shape if type_.is_static else evaluation.sizes(value)):
        size = evaluation.size(value, dimension) if known is None else known
        if isinstance(size, tuple):
            factors.append(f"dim({size[0].name}, {size[1]})")
        elif isinstance(size, Operand):
            factors.append(size.name)
        else:
            numbers.append(max(size, 0))
    return Size(prod(numbers), tuple(factors), in_bytes=bool(width))


def repetition_of(op: Operation) -> Repetition:
    """An op under a condition that is constant and false runs 0 times."""
    count, unknown, evaluation = 1, False, Evaluation({})
    for outer in op.ancestors():
        flow = outer.interface(RegionFlow)
        if flow and is_well_formed(outer):
            rests_on(outer)
            if flow.repeats(outer) or counters_of(outer):
                ranges = [*map(evaluation.values, counters_of(outer))] or [None]
                count *= prod(len(values) for values in ranges if values is not None)
                unknown = unknown or None in ranges
            elif flow.branches and evaluation.chosen(outer) not in (None, op.block.region.index):
                count = 0
        unknown = unknown or bool(op.block.label and op.block in blocks_on_cycles(op.block.region))
        op = outer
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
    with suppress(Refusal, InvalidIR):
        for operand in tensors:
            found += operand_transfers(analysis, operand)
        found += model.transfers(op, analysis.decisions, analysis.types.view(op))
    return found


def costs_of(analysis: Bufferization, op: Operation) -> list[Cost]:
    """Those that `-cse -canonicalize` would remove are marked as folding."""
    emitted, written = transfers_of(analysis, op), written_transfers(op)
    if not emitted and not written:
        return []
    repetition = repetition_of(op)

    def cost(transfer: Transfer) -> Cost:
        folds = transfer.folds or not repetition.times or is_cleaned_up(analysis, transfer)
        return Cost(
            transfer._replace(folds=folds), size_of(transfer.subject), repetition, transfer in written
        )

    return [*map(cost, emitted + written)]


def written_transfers(op: Operation) -> list[Transfer]:
    if not _spells_out_costs(op):
        return []
    effects = known_effects(op) or ()
    made = [it.target for it in effects if it.kind == "allocate" and isinstance(it.target, Value)]
    found = [
        Transfer("allocation", op, value, f"{op.name} asks for it") for value in made if is_memref(value)
    ]
    if op.interface(Copies):
        read = [it.target for it in effects if it.kind == "read" and isinstance(it.target, Operand)]
        found += [
            Transfer("copy", op, source, f"{op.name} asks for it") for source in (read or op.operands)[:1]
        ]
    return found


@per_parse
def _spells_out_costs(op: Operation) -> bool:
    has_costs = op.interface(Copies) or any(map(is_memref, op.results))
    return bool(has_costs) and not op.has("CallOpInterface") and is_well_formed(op)


def real_copies(costs: Iterable[Cost]) -> list[Cost]:
    """Those that bufferization adds, and that stay."""
    return [it for it in costs if it.transfer.kind == "copy" and not it.transfer.folds and not it.is_written]
