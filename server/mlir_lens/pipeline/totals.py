"""What a state of the IR costs, function by function and in all."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.confinement import confined
from mlir_lens.analysis.figures import figures_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.display import show_bytes
from mlir_lens.workspace.document import Document


class Totals(NamedTuple):
    """`at_least` names the fields that are only lower bounds."""

    allocations: int = 0
    copies: int = 0
    peak_bytes: int = 0
    at_least: frozenset[str] = frozenset()

    @property
    def shown(self) -> dict[str, str]:
        """Each figure as text, under the word for it."""
        texts = f"{self.allocations:,}", f"{self.copies:,}", show_bytes(self.peak_bytes)
        return {
            field.removesuffix("_bytes"): "≥ " * (field in self.at_least) + text
            for field, text in zip(self._fields, texts, strict=False)
        }

    @property
    def record(self) -> dict[str, object]:
        """With the keys of `explain --format json`."""
        return self._asdict() | {"at_least": sorted(self.at_least)}

    def __str__(self) -> str:
        return " · ".join(f"{name} {text}" for name, text in self.shown.items())

    def since(self, earlier: "Totals") -> str:
        """Only what differs, as in `copies 0 → 1`."""
        was = earlier.shown
        return " · ".join(
            f"{name} {was[name]} → {now}" for name, now in self.shown.items() if was[name] != now
        )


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
        frozenset(field for part in known for field in part.at_least),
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
            return Totals(
                found.allocations,
                found.copies,
                found.peak_bytes,
                frozenset(found.at_least).intersection(Totals._fields),
            )
    return None


def copying_ops(document: Document, function: Operation) -> list[Operation]:
    with confined(function):
        costs = figures_of(document.analysis_of(function), function).costs
        return [cost.transfer.op for cost in costs if cost.transfer.kind == "copy"]
    return []
