"""Finds and changes the entries in the text of an attribute dictionary, and leaves the others as written."""

from collections.abc import Mapping
from typing import NamedTuple

from mlir_lens.ir.attributes import show_name
from mlir_lens.rewrite.printing.forms import Pieces
from mlir_lens.syntax.cursor import Cursor
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.buffer import split_lines


class _Entry(NamedTuple):
    """Offsets into the text. A unit attribute has its `value` at its `end`."""

    start: int
    value: int
    end: int


def _cursor(text: str) -> Cursor:
    lines = split_lines(text)
    return Cursor(lines, 0, 0, len(lines), Terms())


def without_type(attribute: str) -> str:
    """`dense<1>` for `dense<1> : tensor<i8>`."""
    cursor = _cursor(attribute)
    cursor.skip_attribute(typed=False)
    return cursor.text_since(0, 0)


def _entries(dictionary: str) -> dict[str, _Entry]:
    cursor, found = _cursor(dictionary), {}

    def offset(row: int, column: int) -> int:
        return sum(map(len, cursor.lines[:row])) + column

    def read_entry() -> None:
        start = offset(cursor.row, cursor.column)
        name = cursor.string() if cursor.peek('"') else cursor.keyword()
        value = offset(cursor.end_row, cursor.end_column)
        if cursor.accept("="):
            value = offset(cursor.row, cursor.column)
            cursor.skip_attribute()
        found[name] = _Entry(start, value, offset(cursor.end_row, cursor.end_column))

    cursor.delimited("{}", read_entry)
    return found


def written_entries(dictionary: str) -> dict[str, str]:
    """The text of each value, which is empty for a unit attribute."""
    return {name: dictionary[at.value : at.end] for name, at in _entries(dictionary).items()}


def written_attribute(pieces: Pieces, name: str) -> str | None:
    """An attribute as an op writes it. In custom syntax it has to be the op's only bare one."""
    for kind, text, _ in pieces:
        if kind == "attribute" and (found := written_entries(text).get(name) if text[0] == "{" else text):
            return found
    return None


def show_entry(name: str, value: str) -> str:
    return show_name(name) + (value and f" = {value}")


def with_entries(dictionary: str, changes: Mapping[str, str | None]) -> str:
    """`None` takes an entry out. New ones come last."""
    for name, value in changes.items():
        entries = _entries(dictionary)
        old = entries.get(name)
        if value is None:
            dictionary = _without(dictionary, old, [*entries.values()]) if old else dictionary
        elif old:
            dictionary = dictionary[: old.start] + show_entry(name, value) + dictionary[old.end :]
        else:
            end = max((entry.end for entry in entries.values()), default=1)
            dictionary = (
                f"{dictionary[:end]}{', ' if entries else ''}{show_entry(name, value)}{dictionary[end:]}"
            )
    return dictionary


def _without(dictionary: str, entry: _Entry, entries: list[_Entry]) -> str:
    """Takes a comma along. Comments stay."""
    index = entries.index(entry)
    if entries[index + 1 :]:
        start, end = entry.start, entries[index + 1].start
        between = dictionary[entry.end : end]
    else:
        start, end = entries[index - 1].end if index else entry.start, entry.end
        between = dictionary[start : entry.start]
    comments = ""
    if "//" in between:
        lines = [line.partition("//") for line in split_lines(between)]
        comments = "".join(code.replace(",", "") + slashes + rest for code, slashes, rest in lines)
    return dictionary[:start] + comments + dictionary[end:]
