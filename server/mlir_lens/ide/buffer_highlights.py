"""Every mention of the values that may share a buffer, with reads and writes told apart."""

from typing import Literal

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.layout import operand_span, value_span
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

HighlightKind = Literal["read", "write", "text"]


def shared_buffer(document: Document, value: Value) -> list[tuple[Span, HighlightKind]]:
    analysis = document.analysis_of(value.op)
    aliases = analysis.decisions.aliases(value) if value.is_tensor else memory_of(value.op).sharing(value)
    found: dict[Span, HighlightKind] = {value_span(alias): "text" for alias in aliases if alias.name}
    for use in (use for alias in aliases for use in alias.uses):
        checkpoint()
        found[operand_span(use)] = _of_tensor(analysis, use) if use.is_tensor else _of_memref(use)
    return sorted(found.items())


def _of_tensor(analysis: Bufferization, use: Operand) -> HighlightKind:
    if analysis.decisions.is_replaced(use):
        return "read" if analysis.decisions.copies(use) else "text"
    access = analysis.facts.access(use)
    return "write" if access.writes else "read" if access.reads else "text"


def _of_memref(use: Operand) -> HighlightKind:
    op = use.op
    # An op's own effects tell its operands apart even where two are one value.
    kinds: set[str] = {effect.kind for effect in known_effects(op) or () if effect.target is use}
    if op.has("CallOpInterface"):
        kinds = {access.kind for access in memory_of(op).own_accesses(op) if access.value is use.value}
    return "write" if kinds & {"write", "free"} else "read" if "read" in kinds else "text"
