"""The order of `analysis-heuristic=bottom-up-from-terminators`."""

from collections.abc import Iterator

from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.ir.nodes import Operation


def _post_order(op: Operation, backwards: bool) -> Iterator[Operation]:
    order, pending = [], [op]
    while pending:
        order.append(pending.pop())
        children = order[-1].children
        pending += children[::-1] if backwards else children
    return reversed(order)


def order_from_terminators(function: Operation, facts: TensorFacts) -> dict[Operation, int]:
    """First the ops on the ways back from each region's terminator, then the rest from the bottom."""
    order: dict[Operation, int] = {}
    for op in _post_order(function, backwards=False):
        terminator = op if op.has("RegionBranchTerminatorOpInterface") or op.has("ReturnLike") else None
        if terminator is None or terminator in order:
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
    for op in _post_order(function, backwards=True):
        order.setdefault(op, len(order))
    return order
