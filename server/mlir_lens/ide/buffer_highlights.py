"""Every mention of the values that may share a buffer, with reads and writes told apart."""

from typing import Literal

from mlir_lens.ir.nodes import Value
from mlir_lens.syntax.layout import operand_span, value_span
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

HighlightKind = Literal["read", "write", "text"]


def shared_buffer(document: Document, value: Value) -> list[tuple[Span, HighlightKind]]:
    found: dict[Span, HighlightKind] = {}
    analysis = document.analysis_of(value.op)
    for alias in analysis.decisions.aliases(value) if value.is_tensor else [value]:
        if alias.name:
            found[value_span(alias)] = "text"
        for use in alias.uses:
            kind: HighlightKind = "text"
            if use.is_tensor:
                access = analysis.facts.access(use)
                if analysis.decisions.is_replaced(use):
                    kind = "read" if analysis.decisions.copies(use) else "text"
                else:
                    kind = "write" if access.writes else "read" if access.reads else "text"
            found[operand_span(use)] = kind
    return sorted(found.items())
