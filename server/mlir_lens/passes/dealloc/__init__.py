"""Frees each buffer as early as is safe, and moves late deallocs up.

No buffer is cloned and no signature changes, so values alias as they did. A function borrows its arguments
and hands over the new buffers that it returns. Where it may return either, the caller compares addresses.
As in MLIR, a function with no body is taken not to free or keep its arguments; they are freed only after the
last such call in their block.
"""

from mlir_lens.analysis.memory.calls import functions_under
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.dealloc.emission import Emission
from mlir_lens.passes.dealloc.owners import Unfreed as Unfreed
from mlir_lens.passes.dealloc.planner import Planner
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter


def insert_deallocs(rewriter: Rewriter, scope: Operation, only: Value | None = None) -> list[Unfreed]:
    """In a function, or in all those of a module. With `only`, for just what may share that buffer."""
    functions = [scope] if scope.has("FunctionOpInterface") else [*functions_under(scope)]
    plans = Planner(functions, only).plans
    unfreed = []
    for function in filter(plans.__contains__, functions):
        plan = plans[function]
        unfreed += plan.charge.unfreed
        try:
            with rewriter.attempt():
                Emission(rewriter, plan).run()
        except Declined as refusal:
            reason = str(refusal).removesuffix(".")
            unfreed += [Unfreed(it, reason) for it in plan.flow.values if it in plan.charge.buffers]
    return unfreed
