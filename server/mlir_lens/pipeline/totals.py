"""What a state of the IR costs, function by function and in all."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.figures import figures_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.display import counted, show_bytes
from mlir_lens.workspace.document import Document


class Totals(NamedTuple):
    """With `is_lower_bound`, the peak may be higher."""

    allocations: int = 0
    copies: int = 0
    peak_bytes: int = 0
    is_lower_bound: bool = False

    @property
    def peak(self) -> str:
        return "≥ " * self.is_lower_bound + show_bytes(self.peak_bytes)

    @property
    def record(self) -> dict[str, object]:
        """With the keys of `explain --format json`."""
        known: dict[str, object] = {key: it for key, it in self._asdict().items() if key != "is_lower_bound"}
        return known | {"at_least": ["peak_bytes"]} if self.is_lower_bound else known

    def __str__(self) -> str:
        counts = f"{counted(self.allocations, 'allocation')} · {counted(self.copies, 'copy')}"
        return counts + f" · {self.peak} peak" * bool(self.peak_bytes)

    def since(self, earlier: "Totals") -> str:
        """Only what differs, as in `copies 0 → 1`."""
        pairs = {
            "allocations": (f"{earlier.allocations:,}", f"{self.allocations:,}"),
            "copies": (f"{earlier.copies:,}", f"{self.copies:,}"),
            "peak": (earlier.peak, self.peak),
        }
        return " · ".join(f"{name} {was} → {now}" for name, (was, now) in pairs.items() if was != now)


def combined(parts: Iterable[Totals | None]) -> Totals | None:
    """The peak is that of the largest function, which counts its callees."""
    listed = [*parts]
    known = [part for part in listed if part is not None]
    if len(known) < len(listed):
        return None
    return Totals(
        sum(part.allocations for part in known),
        sum(part.copies for part in known),
        max((part.peak_bytes for part in known), default=0),
        any(part.is_lower_bound for part in known),
    )


def functions_of(chunk: Chunk) -> dict[str, Operation]:
    """Those with a body, each under its name and those of the modules around it."""
    found = {}
    for unit in units_of(chunk.root):
        if unit.symbol is not None and (not unit.is_read or unit.children):
            outer = [it.symbol for it in unit.ancestors() if it.symbol and it is not chunk.module]
            found["::".join(f"@{name}" for name in (*reversed(outer), unit.symbol))] = unit
    return found


def totals_of(document: Document, function: Operation) -> Totals | None:
    """`None` where the function's text is broken."""
    with confined(function):
        found = figures_of(document.analysis_of(function), function)
        if not found.is_broken:
            return Totals(found.allocations, found.copies, found.peak_bytes, "peak_bytes" in found.at_least)
    return None


def copying_ops(document: Document, function: Operation) -> list[Operation]:
    with confined(function):
        costs = figures_of(document.analysis_of(function), function).costs
        return [cost.transfer.op for cost in costs if cost.transfer.kind == "copy"]
    return []
