"""The order of `analysis-heuristic=bottom-up-from-terminators`."""

from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.ordering import Ordering
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_function


@per_function
def order_from_terminators(
    function: Operation, facts: TensorFacts, ordering: Ordering
) -> dict[Operation, int]:
    """First the ops on the ways back from each region's terminator, then the rest from the bottom."""
    ops = [*function.walk()]
    ops += [implicit for op in ops if op.regions and (implicit := facts.implicit_terminator(op))]
    order: dict[Operation, int] = {}
    for terminator in sorted(ops, key=ordering.end):
        if not terminator.has("RegionBranchTerminatorOpInterface") or terminator in order:
            continue
        order[terminator] = len(order)
        pending = [use.value for use in terminator.operands if use.is_tensor]
        while pending:
            value = pending.pop()
            definer = value.defining_op if value else None
            if value and definer and definer not in order:
                order[definer] = len(order)
                if terminator.block.region.contains(definer):
                    pending += [link.operand.value for link in facts.sources(value)]
    for op in sorted(ops, key=ordering.start, reverse=True):
        order.setdefault(op, len(order))
    return order
