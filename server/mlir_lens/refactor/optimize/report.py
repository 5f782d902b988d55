"""What optimizing gained and what it left, in words."""

from collections.abc import Iterable, Iterator, Sequence

from mlir_lens.analysis.figures import Figures
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.refactor.optimize.program import Leftover, Report
from mlir_lens.text.display import counted, show_bytes

_Pair = tuple[Figures, Figures]
_NOUNS = {
    "copies": "copies",
    "copied_bytes": "copied",
    "allocations": "allocations",
    "live_bytes": "needed",
    "peak_bytes": "peak",
}


def _shown(figures: Sequence[Figures], name: str) -> str:
    """Counts add up over functions. The memory of one includes that of its callees."""
    numbers = [getattr(it, name) for it in figures]
    number = max(numbers, default=0) if name in ("live_bytes", "peak_bytes") else sum(numbers)
    about = "≥ " * any(name in it.at_least for it in figures)
    return about + (show_bytes(number) if name.endswith("bytes") else f"{number:,}")


def changes(pairs: Iterable[_Pair], names: Iterable[str] = _NOUNS, only_gains: bool = False) -> str:
    """As in `570 → 65 copies, 47 MiB → 15.8 MiB needed`."""
    listed = [*pairs]
    before, after = [pair[0] for pair in listed], [pair[1] for pair in listed]
    parts = []
    for name in names:
        old, new = _shown(before, name), _shown(after, name)
        is_gain = old != new and any(getattr(ours, name) > getattr(theirs, name) for ours, theirs in listed)
        if is_gain or not only_gains:
            parts.append(f"{old} → {new} {_NOUNS[name]}")
    return ", ".join(parts)


def gain_of(report: Report, on_tensors: bool) -> str:
    """For a title. On tensors the peak depends on how the user's own pipeline frees, so it is left out."""
    pairs = report.figures.values()
    gain = changes(pairs, ("copies", "live_bytes" if on_tensors else "peak_bytes"), only_gains=True)
    return gain or changes(pairs, ("copied_bytes", "allocations"), only_gains=True)


def remarks(report: Report) -> Iterator[tuple[Operation, str, str]]:
    """Each with its severity. Copies of one size by one kind of op are told once."""
    alike: dict[object, list[Leftover]] = {}
    for left in report.copies:
        alike.setdefault((left.copy.transfer.op.name, left.copy.size), []).append(left)
    for (copy, reason), *others in alike.values():
        transfer, size = copy.transfer, copy.size.bytes
        amount = "" if size is None else f" of {show_bytes(size)}"
        yield (
            transfer.op,
            "note",
            f"a copy{amount} is left: {reason.removesuffix('.')}{_and_others(len(others))}",
        )
    for function, arenas in report.arenas.items():
        for arena in arenas:
            sizes = f"{show_bytes(arena.size)}, of which at most {show_bytes(arena.live)} is live"
            yield function, "note", f"{counted(len(arena.slots), 'buffer')} in an arena of {sizes}"
    by_reason: dict[str, list[Value]] = {}
    for value, reason in report.unpacked.items():
        by_reason.setdefault(reason, []).append(value)
    for reason, (value, *rest) in by_reason.items():
        yield value.op, "note", f"{value.name} is in no arena: {reason}{_and_others(len(rest))}"
    for value, reason in report.unfreed:
        yield value.op, "warning", f"{value.name} is not freed: {reason}"


def _and_others(count: int) -> str:
    return f" (and {count:,} more like it)" if count else ""
