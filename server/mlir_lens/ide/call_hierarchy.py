"""Who calls a function, and what it calls. Any reference from within a function counts as a call."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.ide.outline import Entry, flattened, kind_of, outline, symbol_entry
from mlir_lens.ide.targets import (
    OpTarget,
    SymbolTarget,
    defines_symbol,
    op_holding,
    own_names,
    symbol_of,
    symbol_span,
    symbol_uses,
    target_at,
)
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.tokens import names_on
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


class Calls(NamedTuple):
    """The function at the other end, and the references in the caller."""

    function: Entry
    spans: list[Span]


def function_at(document: Document, position: Position) -> Operation | None:
    """The function that is named at the cursor, or defined or called by the op there."""
    match target_at(document, position):
        case SymbolTarget(op=op):
            named = [op]
        case OpTarget(op=op):
            tokens = (token for token in own_names(document, op) if token.text[0] in '@"')
            named = [symbol for token in tokens if (symbol := symbol_of(document, op, token))]
        case _:
            return None
    return next(filter(_can_be_called, named), None)


def function_named(document: Document, name: str, position: Position) -> Operation | None:
    """The function whose name stood at `position`. Edits since then may have moved it."""
    if (function := function_at(document, position)) and function.symbol == name:
        return function
    entries = [entry for entry, _ in flattened(outline(document)) if entry.name == name]
    nearest = min(entries, key=lambda entry: abs(entry.name_span.start.line - position.line), default=None)
    return function_at(document, nearest.name_span.start) if nearest else None


def incoming_calls(document: Document, function: Operation) -> list[Calls]:
    return _grouped(document, ((_caller(op), span) for op, span in symbol_uses(document, function)))


def outgoing_calls(document: Document, function: Operation) -> list[Calls]:
    lines, own_name = document.buffer.lines, symbol_span(document, function)
    start, end = function.span
    calls = []
    for line in range(start.line, min(end.line + 1, len(lines))):
        for token in names_on(lines, line) if "@" in lines[line] else ():
            if token.text[0] == "@" and token.span != own_name:
                op = op_holding(document, token)
                callee = symbol_of(document, op, token)
                if callee and callee is not op and _can_be_called(callee) and _caller(op) is function:
                    calls.append((callee, token.span))
    return _grouped(document, calls)


def _can_be_called(symbol: Operation) -> bool:
    """An unknown op with a body, such as a hardware module, may be instantiated like a function."""
    kind = kind_of(symbol)
    return kind == "function" or (kind == "module" and symbol.parsed.definition is None)


def _caller(op: Operation) -> Operation | None:
    return next((it for it in (op, *op.ancestors()) if defines_symbol(it) and _can_be_called(it)), None)


def _grouped(document: Document, calls: Iterable[tuple[Operation | None, Span]]) -> list[Calls]:
    spans: dict[Operation, list[Span]] = {}
    for function, span in calls:
        if function:
            spans.setdefault(function, []).append(span)
    return [Calls(symbol_entry(document, function), own) for function, own in spans.items()]
