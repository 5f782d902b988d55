"""Renames values, blocks, symbols and aliases, unless some name would then mean something else."""

from mlir_lens.ide.lit.variables import symbol_in_checks, variable_at, why_not_rename
from mlir_lens.ide.targets import (
    AliasTarget,
    BlockTarget,
    SymbolTarget,
    ValueTarget,
    alias_mentions,
    aliases_of,
    group_of,
    occurrences_of,
    symbol_mentions,
    symbol_of,
    symbol_path,
    symbol_uses,
    tables_for,
    target_at,
)
from mlir_lens.ir.attributes import quoted, show_name
from mlir_lens.ir.definitions import IMPORTED
from mlir_lens.ir.nodes import Block, Operation, Region, Value, walk
from mlir_lens.ir.scopes import base_name
from mlir_lens.ir.symbols import look_up, symbols_in
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import label_span, value_span
from mlir_lens.syntax.lexical import SUFFIX, SYMBOL, pattern, symbol_name
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

Renamable = ValueTarget | BlockTarget | SymbolTarget | AliasTarget

_SUFFIX = pattern(SUFFIX)
_SYMBOL = pattern(SYMBOL)


class RenameRefused(Exception):
    """The message gives the user the reason."""


def name_to_rename(document: Document, position: Position) -> Span | None:
    """The name with its sigil, and without the `#1` of a group's member."""
    if variable := variable_at(document, position):
        return variable.at_cursor.span
    target = target_at(document, position)
    if not isinstance(target, Renamable):
        return None
    return _without_member(document, target.span) if isinstance(target, ValueTarget) else target.span


def rename(document: Document, position: Position, new_name: str) -> list[TextEdit]:
    """`new_name` may leave out the sigil."""
    target = target_at(document, position)
    new_name = new_name.strip()
    if variable := variable_at(document, position):
        if reason := why_not_rename(document, variable, new_name):
            raise RenameRefused(reason)
        return [TextEdit(it.span, new_name) for it in variable.occurrences]
    match target:
        case ValueTarget(value=value):
            return _rename_value(document, value, _spelled("%", new_name))
        case SymbolTarget():
            return _rename_symbol(document, target, _symbol_named(new_name))
        case BlockTarget(block=block):
            name = _spelled("^", new_name)
            _check_block(block, name)
        case AliasTarget():
            name = _spelled(target.name[0], new_name)
            _check_alias(document, target, name)
        case _:
            raise RenameRefused("Only a value, block, symbol or alias that is defined can be renamed.")
    return [_replacement(document, span, name) for span in occurrences_of(document, target)]


def _invalid(name: str, rule: str) -> RenameRefused:
    return RenameRefused(f"'{printable(shortened(name, 60))}' is not a valid name: {rule}.")


def _clash(name: str, line: int) -> RenameRefused:
    return RenameRefused(f"{name} is already defined on line {line + 1}.")


def _capture(name: str, line: int) -> RenameRefused:
    return RenameRefused(f"The {name} on line {line + 1} would change its meaning.")


def _spelled(sigil: str, name: str) -> str:
    suffix = name.removeprefix(sigil)
    if not _SUFFIX.fullmatch(suffix):
        raise _invalid(name, "use only digits, or letters, digits and _ $ . - with no digit first")
    return sigil + suffix


def _replacement(document: Document, span: Span, name: str) -> TextEdit:
    """In `%0to` or `@"f"to`, another name would run into the word that follows."""
    line, column = span.end
    following = document.buffer.lines[line][column : column + 1]
    runs_on = following and (_SYMBOL.fullmatch(name + following) or _SUFFIX.fullmatch(name[1:] + following))
    return TextEdit(span, f"{name} " if runs_on else name)


def _without_member(document: Document, span: Span) -> Span:
    line, column = span.start
    return span_on_line(line, column, column + len(base_name(document.buffer.slice(span))))


def _rename_value(document: Document, value: Value, name: str) -> list[TextEdit]:
    if name != base_name(value.name):
        for member in {it.block.region: it for it in reversed(group_of(value))}.values():
            _check_value(member, name)
    spans = occurrences_of(document, ValueTarget(value_span(value), value, None))
    return [_replacement(document, _without_member(document, span), name) for span in spans]


def _check_value(value: Value, name: str) -> None:
    """MLIR lets no name hide another, even in an isolated region. Names end with their region."""
    region = value.block.region
    if other := region.names.get(name):
        raise _clash(name, value_span(other).start.line)
    for op in [region.op, *region.op.ancestors()][:-1]:
        other = op.block.region.names.get(name)
        if other and _is_known_in(other, region):
            raise _clash(name, value_span(other).start.line)
    for op in walk(op for block in region.blocks for op in block.ops):
        for inner in op.regions:
            if (other := inner.names.get(name)) and _is_known_in(value, inner):
                raise _clash(name, value_span(other).start.line)
        for use in op.operands:
            if use.value is None and base_name(use.name) == name:
                raise _capture(name, op.line)


def _is_known_in(value: Value, inner: Region) -> bool:
    """Whether the value is defined or used before a nested region ends. Results follow their op's regions."""
    owner, end = value.owner, inner.span.end
    defined = owner.span.end if isinstance(owner, Operation) else value_span(value).start
    if defined < end:
        return True
    return any(use.op.span.start < end for member in group_of(value) for use in member.uses)


def _check_block(block: Block, name: str) -> None:
    other = block.region.block_named(name)
    if other and other is not block:
        raise _clash(name, label_span(other).start.line)
    for op in (op for sibling in block.region.blocks for op in sibling.ops):
        if other is None and name in op.parsed.successors:
            raise _capture(name, op.line)


def _check_alias(document: Document, target: AliasTarget, name: str) -> None:
    if name == target.name:
        return
    if "." in name:
        raise _invalid(name, "a name with a dot belongs to a dialect")
    chunk = chunk_of(target.statement)
    if other := aliases_of(chunk).get(name):
        raise _clash(name, other.line)
    if mentions := alias_mentions(document, chunk, name):
        raise _capture(name, mentions[0].start.line)


def _symbol_named(text: str) -> str:
    token = "@" + text.removeprefix("@")
    if not _SYMBOL.fullmatch(token) or token == '@""':
        raise _invalid(text, "use letters, digits and _ $ . with a letter or _ first, or put it in quotes")
    return symbol_name(token)


def _rename_symbol(document: Document, target: SymbolTarget, name: str) -> list[TextEdit]:
    if name != target.op.symbol:
        _check_symbol(document, target.op, name)
    return [
        _replacement(
            document, span, quoted(name) if document.buffer.slice(span)[0] == '"' else f"@{show_name(name)}"
        )
        for span in (*occurrences_of(document, target), *symbol_in_checks(document, target.op))
    ]


def _check_symbol(document: Document, symbol: Operation, name: str) -> None:
    shown, table, chunk = f"@{show_name(name)}", symbol.block.region.op, chunk_of(symbol)
    if other := symbols_in(table).get(name):
        raise _clash(shown, other.line)
    for op, mark in symbol_mentions(document, chunk, name):
        *outer, _ = symbol_path(document, op, mark)
        scopes = [look_up(around, outer) for around in tables_for(op)]
        if _first_to_define(scopes, name, table) is table:
            raise _capture(shown, mark.span.start.line)
    for op, _ in symbol_uses(document, symbol):
        tables = tables_for(op)
        if table in tables and (nearer := _first_to_define([*tables], name, table)) and nearer is not table:
            raise _clash(shown, symbols_in(nearer)[name].line)
    for op, mark in symbol_mentions(document, chunk, symbol.symbol or ""):
        is_foreign = op.is_read and (op.parsed.definition is None or IMPORTED in op.parsed.definition.traits)
        if is_foreign and symbol_of(document, op, mark) is None:
            raise RenameRefused(
                f"We cannot tell whether the {mark.text} on line {mark.span.start.line + 1} means this "
                "symbol, because we do not know the op that it stands in."
            )


def _first_to_define(tables: list[Operation | None], name: str, gaining: Operation) -> Operation | None:
    """The first of `tables` that would hold `name` once `gaining` does."""
    return next(
        (table for table in tables if table and (table is gaining or name in symbols_in(table))), None
    )
