"""Improves one function on tensors. What would add a fault, or cost more than it saves, is left out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, costs_of, real_copies
from mlir_lens.analysis.figures import figures_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.empties import allocate_empties, empties_in
from mlir_lens.passes.optimize.chains import Uses, has_hidden_writers
from mlir_lens.passes.optimize.constructors import with_destination
from mlir_lens.passes.optimize.destinations import Destinations
from mlir_lens.passes.optimize.final_places import in_constant, in_enclosure, in_written_copy
from mlir_lens.passes.optimize.improvement import Improvement
from mlir_lens.passes.optimize.rearrangements import folding
from mlir_lens.passes.optimize.schedule import reorderings
from mlir_lens.passes.optimize.unused import unused_tensors
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.batch import Batch
from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document

_Sweep = Callable[[TensorFacts, Operation], Sequence[Improvement]]
_MOST_ROUNDS = 4


class Expense(NamedTuple):
    """In bytes, with each size that is not known taken as 1."""

    copied: int
    live: int

    def is_no_worse_than(self, other: "Expense") -> bool:
        """A buffer may live longer for the sake of a copy, if it is no larger than the copy."""
        return self.copied <= other.copied and self.live - other.live <= other.copied - self.copied


def expense_of(analysis: Bufferization, function: Operation) -> Expense:
    figures = figures_of(analysis, function)
    return Expense(sum(cost.known_bytes for cost in real_copies(figures.costs)), figures.live_bytes)


def runs_cse_first(document: Document) -> bool:
    passes = (each for pipeline in document.pipelines for each in pipeline.before_bufferization)
    return any(each.name == "cse" for each in passes)


def optimize_tensors(gate: Gate, function: Operation, survives_cse: bool) -> list[tuple[Cost, str]]:
    """For a valid function. Returns the copies that are left, each with the reason.

    Removing one copy may open the way for more, so the steps take turns.
    """
    analysis = gate.document.analysis_of(function)

    def copies() -> list[Cost]:
        return real_copies(analysis.survey(function, costs_of))

    if any(op.name == "bufferization.dealloc_tensor" for op in tensor_ops(function)):
        return [
            (copy, "A bufferization.dealloc_tensor ties the function to its buffers.") for copy in copies()
        ]
    sweeps: list[_Sweep] = [
        _unused,
        _foldings,
        # A transpose that is then broadcast can go only once the broadcast has.
        _foldings,
        partial(_all, with_destination),
        partial(_all, in_constant),
        partial(_all, in_written_copy),
        _reorderings,
        partial(_destinations, survives_cse),
        _enclosures,
    ]
    for _ in range(_MOST_ROUNDS):
        _sweep(gate, function, sweeps)
        outcomes = Batch(gate, "quickfix.removeCopy").run([*dict.fromkeys(it.transfer.op for it in copies())])
        if all(outcome.reason for outcome in outcomes):
            break
    if survives_cse:
        with gate.rewriter.together():
            allocate_empties(gate.rewriter, empties_in(function))
    reasons = {outcome.op: outcome.reason for outcome in outcomes}
    return [
        (copy, reasons.get(copy.transfer.op) or f"It is made because {copy.transfer.why}.")
        for copy in copies()
    ]


def _sweep(gate: Gate, function: Operation, sweeps: Sequence[_Sweep]) -> None:
    """All at once if that holds, which takes one analysis. Otherwise as many of each sweep as do."""
    rewriter, analysis = gate.rewriter, gate.document.analysis_of(function)

    def measured(change: Callable[[], object]) -> None:
        before, mark = expense_of(analysis, function), rewriter.mark
        with gate.proving():
            change()
            if rewriter.mark != mark and not expense_of(analysis, function).is_no_worse_than(before):
                raise Declined("That would cost more than it saves.")

    def all_at_once() -> None:
        for sweep in sweeps:
            make(rewriter, sweep(analysis.facts, function))

    def as_many_as_hold(found: Sequence[Improvement]) -> None:
        try:
            measured(partial(make, rewriter, found))
        except Declined:
            for half in (found[: len(found) // 2], found[len(found) // 2 :]) if found[1:] else ():
                as_many_as_hold(half)

    try:
        measured(all_at_once)
    except Declined:
        for sweep in sweeps:
            as_many_as_hold(sweep(analysis.facts, function))


def make(rewriter: Rewriter, improvements: Sequence[Improvement]) -> None:
    with rewriter.together():
        for improvement in improvements:
            checkpoint()
            improvement.rewrite(rewriter)


def tensor_ops(function: Operation) -> list[Operation]:
    """In the order of the text. The payload of a linalg op makes no tensor, and is left out."""
    found, pending = [], function.children[::-1]
    while pending:
        found.append(op := pending.pop())
        if op.regions and not op.has("LinalgStructuredInterface"):
            pending += op.children[::-1]
    return found


def _each(
    find: Callable[[Uses, Operation], Improvement | None], facts: TensorFacts, function: Operation
) -> Iterator[Improvement]:
    uses = Uses(facts)
    for op in tensor_ops(function):
        checkpoint()
        with suppress(Declined):
            if facts.model(op) and (found := find(uses, op)):
                yield found


def _unused(facts: TensorFacts, function: Operation) -> list[Improvement]:
    return unused_tensors(tensor_ops(function))


def _foldings(facts: TensorFacts, function: Operation) -> list[Improvement]:
    return [*_each(folding, facts, function)]


def _all(
    find: Callable[[Uses, Operation], Improvement | None], facts: TensorFacts, function: Operation
) -> list[Improvement]:
    return [*_each(find, facts, function)]


def _enclosures(facts: TensorFacts, function: Operation) -> list[Improvement]:
    return [*_each(in_enclosure, facts, function)]


def _destinations(survives_cse: bool, facts: TensorFacts, function: Operation) -> list[Improvement]:
    return Destinations(facts, survives_cse).of_all(tensor_ops(function))


def _reorderings(facts: TensorFacts, function: Operation) -> list[Improvement]:
    blocks = () if has_hidden_writers(function) else dict.fromkeys(op.block for op in tensor_ops(function))
    uses = Uses(facts)
    return [found for block in blocks for found in reorderings(uses, block)]
