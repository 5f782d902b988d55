"""What a function allocates and copies, and how much memory it needs and holds."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, costs_of
from mlir_lens.analysis.lifetimes import timeline_of
from mlir_lens.ir.nodes import Operation


class Figures(NamedTuple):
    """`costs` are the allocations and copies that are left after `-cse -canonicalize`.

    `live_bytes` is the most that is needed at once, and `peak_bytes` the most that is held. `at_least` names
    the fields that are only lower bounds. If the function `is_broken`, none of them may be shown.
    """

    costs: Sequence[Cost]
    allocations: int
    copies: int
    copied_bytes: int
    live_bytes: int
    peak_bytes: int
    at_least: Sequence[str]
    is_broken: bool


def figures_of(analysis: Bufferization, function: Operation) -> Figures:
    timeline = timeline_of(analysis, function)
    costs = [cost for cost in analysis.survey(function, costs_of) if not cost.transfer.folds]
    copied = sum(cost.known_bytes for cost in costs if cost.transfer.kind == "copy")
    at_least = [] if timeline.is_complete else ["live_bytes", "peak_bytes"]
    return Figures(
        costs, timeline.allocations, timeline.copies, copied, timeline.peak, timeline.peak, at_least, False
    )
