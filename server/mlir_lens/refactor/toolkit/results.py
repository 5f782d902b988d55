"""Edits to the names before an op's `=`, as it gains or loses results."""

from collections.abc import Iterable, Sequence

from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.refactor.toolkit.editing import erase, replace_uses
from mlir_lens.refactor.toolkit.names import Names
from mlir_lens.syntax.layout import name_span, slot_spans
from mlir_lens.syntax.lexical import code_of
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


def _result_groups(op: Operation) -> list[Sequence[Value]]:
    groups, first = [], 0
    for _, size in op.shape.result_groups:
        groups.append(op.results[first : first + size])
        first += size
    return groups


def _group_text(name: str, size: int) -> str:
    return name if size == 1 else f"{name}:{size}"


def _set_result_names(document: Document, op: Operation, groups: Sequence[str]) -> TextEdit:
    start, name = op.span.start, name_span(op).start
    if not groups:
        return erase(document, Span(start, name))
    if not op.shape.result_groups:
        return insert(name, ", ".join(groups) + " = ")
    head = document.buffer.slice(Span(start, name))
    if "\n" in head or "\r" in head:
        last = slot_spans(op)[op.shape.result_groups[-1].slot].end
        size = code_of(document.buffer.lines[last.line])[last.column :].partition("=")[0].rstrip()
        span, comments = erase(document, Span(start, Position(last.line, last.column + len(size))))
        return TextEdit(span, comments + ", ".join(groups))
    written = head.rpartition("=")[0].rstrip()
    return TextEdit(Span(start, Position(start.line, start.column + len(written))), ", ".join(groups))


def add_results(
    document: Document, op: Operation, names: Names, stems: Sequence[str]
) -> tuple[list[str], list[TextEdit]]:
    """Name one more result for each stem; return how to refer to them, and the edits.

    `%r` becomes `%r:2` and its uses `%r#0`. A list such as `%a, %b` gains names made from the stems.
    """
    groups = _result_groups(op)
    if len(groups) == 1:
        name, size = base_name(op.results[0].name), len(op.results)
        edits = replace_uses(op.results[0], f"{name}#0") if size == 1 else []
        edits.append(_set_result_names(document, op, [_group_text(name, size + len(stems))]))
        return [f"{name}#{size + number}" for number in range(len(stems))], edits
    written = [_group_text(base_name(group[0].name), len(group)) for group in groups]
    if op.results and not groups:
        written = [_group_text(names.fresh("unused"), len(op.results))]
    added = [*map(names.fresh, stems)]
    return added, [_set_result_names(document, op, written + added)]


def names_after_dropping(op: Operation, dropped: Iterable[int]) -> dict[Value, str]:
    """How the other results are spelled once those are gone: `%r#1` becomes `%r#0`, or `%r` if alone."""
    gone, spelled = set(dropped), {}
    for group in _result_groups(op):
        kept = [value for value in group if value.index not in gone]
        for number, value in enumerate(kept):
            spelled[value] = base_name(value.name) + (f"#{number}" if len(kept) > 1 else "")
    return spelled


def drop_result_names(document: Document, op: Operation, dropped: Iterable[int]) -> list[TextEdit]:
    """Take those results out of the names before the `=`. Their uses are left to the caller."""
    gone = set(dropped)
    sizes = {base_name(g[0].name): sum(v.index not in gone for v in g) for g in _result_groups(op)}
    groups = [_group_text(name, size) for name, size in sizes.items() if size]
    return [_set_result_names(document, op, groups)] if sizes else []
