"""The symbols, modules and aliases of a document, as a tree."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import Literal, NamedTuple

from mlir_lens.ide.source_locations import is_location_alias
from mlir_lens.ide.targets import defines_symbol, symbol_span
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.layout import name_span
from mlir_lens.syntax.tokens import excerpt, tokens_on
from mlir_lens.text.buffer import line_length
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

SymbolKind = Literal["dump", "module", "function", "global", "attribute", "type"]

_LONGEST_DETAIL = 100


class Entry(NamedTuple):
    name: str
    kind: SymbolKind
    detail: str
    span: Span
    name_span: Span
    children: Sequence["Entry"] = ()


def outline(document: Document) -> list[Entry]:
    """It reads no function that has not been read."""
    entries: list[Entry] = []
    in_sight = set(document.chunks_in_sight)
    for chunk in document.chunks:
        inner = [*_entries_in(document, chunk.root)] if chunk in in_sight else []
        header = dump_header(chunk)
        entries += [_dump_entry(chunk, header, inner)] if header else inner
    return entries


def flattened(entries: Sequence[Entry], container: str = "") -> Iterator[tuple[Entry, str]]:
    """Each entry, with the name of the one around it."""
    for entry in entries:
        yield entry, container
        yield from flattened(entry.children, entry.name)


def kind_for(op_name: str, traits: Set[str] | None, has_body: bool) -> SymbolKind:
    """The kind of a symbol. `traits` is `None` for an op that we do not know."""
    if traits is None:
        return "function" if "func" in op_name else "module" if has_body else "global"
    if "FunctionOpInterface" in traits or "CallableOpInterface" in traits:
        return "function"
    return "module" if "SymbolTable" in traits else "function" if has_body else "global"


def kind_of(symbol: Operation) -> SymbolKind:
    if not symbol.is_read:
        return "function"
    definition = symbol.parsed.definition
    return kind_for(symbol.name, definition.traits if definition else None, bool(symbol.regions))


def symbol_entry(document: Document, symbol: Operation, children: Sequence[Entry] = ()) -> Entry:
    name = symbol_span(document, symbol)
    kind, lines = kind_of(symbol), document.buffer.lines
    detail = symbol.name
    if kind == "function" and lines[name.end.line].startswith("(", name.end.column):
        signature = excerpt(lines, Span(name.end, header_end(symbol)), _LONGEST_DETAIL)
        detail = printable(signature.removesuffix("{").rstrip())
    # Editors reject a symbol with a blank name.
    shown = printable(shortened(symbol.symbol or "")).strip() or '""'
    return Entry(shown, kind, detail, symbol.span, name, children)


def header_end(op: Operation) -> Position:
    """Where the op's first region opens, or else where the op ends."""
    if not op.is_read:
        reader = chunk_of(op).reader
        first = reader.row_of(op)
        row = next(row for row in range(first, first + op.height) if reader.balances[row])
        brace = next(span for text, span in reversed(tokens_on(reader.lines, row)) if text == "{")
        return Position(op.line + row - first, brace.start.column)
    return op.regions[0].span.start if op.regions else op.span.end


def _dump_entry(chunk: Chunk, header: re.Match[str], children: list[Entry]) -> Entry:
    last = len(chunk.lines) - 1
    span = Span(
        Position(chunk.first_line, 0), Position(chunk.first_line + last, line_length(chunk.lines[last]))
    )
    name_at = span_on_line(chunk.first_line, *header.span(1))
    return Entry(printable(header[1]), "dump", "", span, name_at, children)


def _entries_in(document: Document, parent: Operation) -> Iterator[Entry]:
    for op in parent.children:
        checkpoint()
        if not op.name:
            yield from _alias_entry(document, op)
            continue
        holds_symbols = op.is_read and op.regions and not op.has("FunctionOpInterface")
        children = [*_entries_in(document, op)] if holds_symbols else []
        if defines_symbol(op):
            yield symbol_entry(document, op, children)
        elif op.has("SymbolTable"):
            yield Entry(op.parsed.spelling, "module", "", op.span, name_span(op), children)
        else:
            yield from children


def _alias_entry(document: Document, statement: Operation) -> Iterator[Entry]:
    """A file can have thousands of location aliases, which would bury the rest."""
    alias = statement.parsed.alias
    if alias and not is_location_alias(statement):
        line, column = statement.span.start
        name = span_on_line(line, column, column + len(alias.name))
        kind: SymbolKind = "type" if alias.name[0] == "!" else "attribute"
        yield Entry(alias.name, kind, alias_value(document, statement), statement.span, name)


def alias_value(document: Document, statement: Operation) -> str:
    """The start of what follows the `=`."""
    return printable(
        excerpt(document.buffer.lines, statement.span, _LONGEST_DETAIL).partition("=")[2].strip()
    )
