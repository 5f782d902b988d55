"""Sizes and totals in words."""

from collections.abc import Sequence

from mlir_lens.analysis.costs import Cost, Size
from mlir_lens.analysis.lifetimes import Timeline
from mlir_lens.text.display import counted, show_bytes


def show_size(size: Size) -> str:
    unit = show_bytes(size.amount) if size.in_bytes else counted(size.amount, "element")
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


def show_peak(timeline: Timeline) -> str:
    return f"{'' if timeline.is_complete else '≥ '}{show_bytes(timeline.peak)}"


def headline(timeline: Timeline) -> str:
    """As in `2 allocations · 1 copy · 32 KiB peak`."""
    parts = [counted(timeline.allocations, "allocation"), counted(timeline.copies, "copy")]
    if timeline.received:
        parts[0] += f" (+{timeline.received:,} by {'a callee' if timeline.received == 1 else 'callees'})"
    if folding := timeline.folding_copies:
        parts[1] += f" (+{folding:,} that fold{'s' * (folding == 1)} away)"
    if timeline.peak:
        parts.append(f"{show_peak(timeline)} peak")
    return " · ".join(parts)
