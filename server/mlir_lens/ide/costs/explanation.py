"""A function's costs for a person to read: by cause, largest first, and line by line."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization, units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.costs import Cost, costs_of
from mlir_lens.analysis.lifetimes import timeline_of
from mlir_lens.ide.costs.amounts import headline
from mlir_lens.ide.costs.hints import without_copied_allocations
from mlir_lens.ide.costs.reasons import Reason, Root, reason_for
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.workspace.document import Document


class Explained(NamedTuple):
    cost: Cost
    reason: Reason


class CauseGroup(NamedTuple):
    """Copies with one root cause, or allocations that out-of-place operands need."""

    root: Root
    costs: list[Cost]


class FunctionReport(NamedTuple):
    function: Operation
    headline: str
    entries: list[Explained]
    copy_causes: list[CauseGroup]
    allocation_causes: list[CauseGroup]


def explain_chunk(document: Document, chunk: Chunk) -> Iterator[FunctionReport]:
    """A report for each function that has tensors."""
    analysis = document.analysis(chunk)
    for unit in units_of(chunk.root):
        with confined(unit):
            yield from _report(analysis, unit)


def _report(analysis: Bufferization, unit: Operation) -> Iterator[FunctionReport]:
    costs = analysis.survey(unit, costs_of)
    if costs or any(argument.is_tensor for argument in unit.arguments):
        timeline = timeline_of(analysis, unit)
        entries = [
            Explained(cost, reason_for(analysis, cost.transfer)) for cost in without_copied_allocations(costs)
        ]
        copies = [e for e in entries if e.cost.transfer.kind == "copy" and not e.cost.transfer.folds]
        allocations = [e for e in entries if e.cost.transfer.kind != "copy" and e.cost.transfer.out_of_place]
        yield FunctionReport(unit, headline(timeline), entries, _by_cause(copies), _by_cause(allocations))


def _by_cause(entries: list[Explained]) -> list[CauseGroup]:
    groups: dict[Hashable, CauseGroup] = {}
    for cost, reason in entries:
        groups.setdefault(reason.root.key, CauseGroup(reason.root, [])).costs.append(cost)
    return sorted(groups.values(), key=lambda group: -sum(cost.known_bytes for cost in group.costs))
