"""Sizes and totals in words."""

from collections.abc import Sequence

from mlir_lens.analysis.costs import Cost, Size
from mlir_lens.analysis.figures import Figures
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


def show_figure(figures: Figures, name: str) -> str:
    return f"{'≥ ' * (name in figures.at_least)}{show_bytes(getattr(figures, name))}"


def headline(timeline: Timeline) -> str:
    return summary(timeline.figures)


def summary(figures: Figures) -> str:
    """As in `2 allocations · 1 copy · 48 KiB peak, 32 KiB needed`."""
    if figures.is_broken:
        return "no figures until the errors are fixed"
    about = "≥ " * ("copies" in figures.at_least)
    parts = [about + counted(figures.allocations, "allocation"), about + counted(figures.copies, "copy")]
    if figures.received:
        parts[0] += f" (+{figures.received:,} by {'a callee' if figures.received == 1 else 'callees'})"
    if folding := figures.folding_copies:
        parts[1] += f" (+{folding:,} that fold{'s' * (folding == 1)} away)"
    if figures.peak_bytes:
        parts.append(f"{show_figure(figures, 'peak_bytes')} peak")
    if figures.live_bytes < figures.peak_bytes:
        parts[-1] += f", {show_figure(figures, 'live_bytes')} needed"
    return " · ".join(parts)
