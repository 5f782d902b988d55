"""Finds and changes an entry in the text of an attribute dictionary, at any depth."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.cursor import Cursor
from mlir_lens.syntax.lexical import ANY_STRING, pattern
from mlir_lens.syntax.pieces import pieces_of
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.buffer import split_lines

_BLANKS = r"(?:\s|//.*+)*+"


class _Entry(NamedTuple):
    start: int
    value: int
    end: int


def leading_attribute(text: str, typed: bool = True) -> str:
    """The attribute that `text` starts with; without `typed`, up to its `: type`."""
    lines = split_lines(text)
    cursor = Cursor(lines, 0, 0, len(lines), Terms())
    cursor.skip_attribute(typed)
    return cursor.text_since(0, 0)


def _find(text: str, name: str) -> _Entry | None:
    key = re.escape(name)
    entry = rf'[{{,]{_BLANKS}({key}|"{key}")(?:{_BLANKS}(=){_BLANKS}|(?={_BLANKS}[,}}]))'
    for found in pattern(rf"{entry}|{ANY_STRING}|//.*+").finditer(text):
        if found[1]:
            length = len(leading_attribute(text[found.end() :])) if found[2] else 0
            return _Entry(found.start(1), found.end(), found.end() + length)
    return None


def attribute_text(op: Operation, name: str) -> str:
    """An attribute as it is written. In custom syntax it has to be the op's only bare one."""
    for kind, text, _ in pieces_of(op):
        if kind == "attribute" and text[0] != "{":
            return text
        if kind == "attribute" and (entry := _find(text, name)):
            return text[entry.value : entry.end]
    raise LookupError(f"{name} is not written here")


def with_value(text: str, name: str, value: str) -> str:
    """Changes nothing unless the entry is there."""
    entry = _find(text, name)
    return text[: entry.value] + value + text[entry.end :] if entry else text


def without_entry(text: str, name: str) -> str:
    while entry := _find(text, name):
        before, after = text[: entry.start], text[entry.end :]
        if comma := pattern(rf"({_BLANKS}),\s*").match(after):
            after = (comma[1] if "//" in comma[1] else "") + after[comma.end() :]
        else:
            before = pattern(rf",({_BLANKS})$").sub(lambda gap: gap[1] if "//" in gap[1] else "", before)
        text = before + after
    return text


def with_entries(dictionary: str, entries: Mapping[str, str]) -> str:
    """They come first, and replace those of their names. An empty value makes a unit attribute."""
    for name in entries:
        dictionary = without_entry(dictionary, name)
    added = ", ".join(show_name(name) + (value and f" = {value}") for name, value in sorted(entries.items()))
    is_empty = pattern(rf"\{{{_BLANKS}\}}").fullmatch(dictionary)
    return f"{{{added}{'' if is_empty else ', '}{dictionary[1:]}"
