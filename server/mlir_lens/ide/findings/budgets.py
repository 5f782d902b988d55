"""Functions that copy or hold more than `check --max-…` or mlir-lens.toml allows."""

from collections.abc import Iterator

from mlir_lens.ide.costs.lenses import figures_for, functions_in
from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.display import counted, show_bytes
from mlir_lens.workspace.document import Document

_CODE = "over-budget"
_MOST_RELATED = 20
# Each setting, the figure that it limits, and the kind of cost that adds to that.
_LIMITS = (
    ("max_copies", "copies", "copy"),
    ("max_copied_bytes", "copied_bytes", "copy"),
    ("max_peak", "peak_bytes", "allocation"),
)


def budget_diagnostics(document: Document, chunk: Chunk) -> Iterator[Diagnostic]:
    limits = [(*limit, most) for limit in _LIMITS if (most := _allowed(document, limit[0])) is not None]
    for function in functions_in(chunk) if limits else ():
        figures = figures_for(document, function)
        for setting, figure, kind, most in () if figures.is_broken else limits:
            amount, is_bound = getattr(figures, figure), figure in figures.at_least
            said = f"@{function.symbol} {_stated(figure, amount, is_bound)}"
            limit = f"{setting.replace('_', '-')} is {most:,}"
            if amount > most:
                costs = [cost for cost in figures.costs if cost.transfer.kind == kind]
                largest = sorted(costs, key=lambda cost: -cost.known_bytes)[:_MOST_RELATED]
                related = [Related(name_span(it.transfer.op), f"{kind} here") for it in largest]
                yield Diagnostic(name_span(function), "warning", _CODE, f"{said}, and {limit}", related)
            elif is_bound:
                message = f"{said}, so it may be over its budget: {limit}"
                yield Diagnostic(name_span(function), "information", _CODE, message)


def _allowed(document: Document, setting: str) -> int | None:
    limits = (getattr(settings, setting) for settings in (document.settings, document.project.settings))
    return next((limit for limit in limits if limit is not None), None)


def _stated(figure: str, amount: int, is_bound: bool) -> str:
    about = "at least " * is_bound
    if figure == "copies":
        return f"makes {about}{counted(amount, 'copy')}"
    size = about + counted(amount, "byte") + (f" ({show_bytes(amount)})" if amount >= 1024 else "")
    return f"copies {size}" if figure == "copied_bytes" else f"holds {size} at its peak"
