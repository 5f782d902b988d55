"""Sizes and totals in words."""

from collections.abc import Sequence

from mlir_lens.analysis.costs import Cost, Size
from mlir_lens.analysis.lifetimes import Timeline
from mlir_lens.text.display import counted, show_bytes


def show_size(size: Size) -> str:
    unit = show_bytes(size.count) if size.in_bytes else counted(size.count, "element")
    return " × ".join([*size.factors, unit])


def show_cost(cost: Cost) -> str:
    """The size, times the trip count."""
    count, in_unknown_loop = cost.repetition
    times = f" × {count:,}" if count != 1 else ""
    return f"{show_size(cost.size)}{times}{' per iteration' if in_unknown_loop else ''}"


def show_total(costs: Sequence[Cost]) -> str:
    sure = [cost for cost in costs if cost.size.bytes is not None and not cost.repetition.in_unknown_loop]
    if len(costs) == 1:
        return show_cost(costs[0])
    if not sure:
        return "dynamic sizes"
    return ("" if len(sure) == len(costs) else "≥ ") + show_bytes(sum(cost.known_bytes for cost in sure))


def real_copies(costs: Sequence[Cost]) -> list[Cost]:
    return [cost for cost in costs if cost.transfer.kind == "copy" and not cost.transfer.folds]


def headline(costs: Sequence[Cost], timeline: Timeline) -> str:
    """As in `2 allocations · 1 copy · 32 KiB peak`."""
    allocations = sum(cost.transfer.kind == "allocation" for cost in costs)
    copies, folding = len(real_copies(costs)), sum(cost.transfer.folds for cost in costs)
    parts = [counted(allocations, "allocation"), counted(copies, "copy")]
    if folding:
        parts[1] += f" (+{folding:,} that fold{'s' * (folding == 1)} away)"
    if timeline.peak:
        parts.append(f"{'' if timeline.is_complete else '≥ '}{show_bytes(timeline.peak)} peak")
    return " · ".join(parts)
