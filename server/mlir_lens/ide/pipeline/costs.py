"""The allocations and copies of the analysed IR, as hints."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.costs import costs_of, real_copies
from mlir_lens.analysis.verify.broken import rests_on_broken_text
from mlir_lens.ide.costs.hints import Hint, cost_hint, ops_starting_in, without_copied_allocations
from mlir_lens.ide.costs.lenses import cost_headline
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.following.followed import Followed
from mlir_lens.syntax.layout import name_span


class CostAfter(NamedTuple):
    """The hint stands at the name of the source op that the analysed `op` came from."""

    op: Operation
    is_copy: bool
    hint: Hint


def headline_after(followed: Followed, function: Operation) -> str:
    return (
        followed.why_left_out if followed.leaves_out(function) else cost_headline(followed.analysed, function)
    )


def costs_after(followed: Followed, first: int, last: int) -> Iterator[CostAfter]:
    """For these lines of the analysed IR. An `alloc` or `copy` op counts if a pass wrote it."""
    analysed, settings = followed.analysed, followed.analysed.settings
    wanted = {"copy": settings.copy_hints, "allocation": settings.allocation_hints}
    for op in ops_starting_in(analysed, first, last):
        checkpoint()
        if op.has("SymbolTable") or not (origin := followed.origin(op)):
            continue
        with confined(op):
            analysis = analysed.analysis_of(op)
            costs = (it for it in costs_of(analysis, op) if not (it.is_written and op.name == origin.name))
            for cost in without_copied_allocations([it for it in costs if wanted[it.transfer.kind]]):
                if not rests_on_broken_text(op) and (cost.is_written or not followed.leaves_out(op)):
                    hint = cost_hint(analysis, cost, name_span(origin).end)
                    yield CostAfter(op, bool(real_copies([cost])), hint)
