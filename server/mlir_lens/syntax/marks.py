"""Finds names, strings and comments by scanning lines. Needs no grammar, and steps over weights."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.syntax.lexical import ANY_STRING, SUFFIX, SYMBOL, VALUE, pattern
from mlir_lens.text.positions import Span, span_on_line

LONG_LINE = 4000
_LONG_LITERAL = 200
_MARK = pattern(rf"{SYMBOL}|{ANY_STRING}|//[^\r\n]*+|{VALUE}|[\^#!]{SUFFIX}|\bloc(?=\s*\()")
_LITERAL_START = pattern(r'"|//|\b(?:dense|sparse|array)<')


class Mark(NamedTuple):
    """A name with its sigil, a string, a comment, or the keyword `loc`."""

    text: str
    span: Span


def stretches(line: str, long_line: int = LONG_LINE) -> list[tuple[int, int]]:
    """The runs of columns that are left when a long line's long literals are cut out."""
    if len(line) <= long_line:
        return [(0, len(line))]
    kept, start, column = [], 0, 0
    while (found := _LITERAL_START.search(line, column)) and found[0] != "//":
        if found[0] == '"':
            first, column = found.start(), _string_end(line, found.end())
        else:
            first = found.end()
            column = _find(line, '"', first, _find(line, ">", first, len(line)))
        if column - first > _LONG_LITERAL:
            kept.append((start, first))
            start = column
    return [*kept, (start, len(line))]


def _find(line: str, character: str, start: int, end: int) -> int:
    """The character's first column, or else `end`."""
    column = line.find(character, start, end)
    return end if column < 0 else column


def _string_end(line: str, column: int) -> int:
    while (column := _find(line, '"', column, len(line))) < len(line):
        escapes = column
        while line[escapes - 1] == "\\":
            escapes -= 1
        if (column - escapes) % 2 == 0:
            return column + 1
        column += 1
    return column


def scan(wanted: re.Pattern[str], line: str) -> Iterator[re.Match[str]]:
    """Like `finditer`, but leaves out long literals."""
    if len(line) <= LONG_LINE:
        return wanted.finditer(line)
    return (found for start, end in stretches(line) for found in wanted.finditer(line, start, end))


def marks_on(lines: list[str], line: int) -> list[Mark]:
    return [Mark(found[0], span_on_line(line, *found.span())) for found in scan(_MARK, lines[line])]


def marks_in(lines: list[str], *spans: Span) -> Iterator[Mark]:
    for start, end in spans:
        for line in range(start.line, min(end.line + 1, len(lines))):
            yield from (mark for mark in marks_on(lines, line) if start <= mark.span.start < end)


def excerpt(lines: list[str], span: Span, limit: int) -> str:
    """At most about `limit` characters of the span's code, on one line, with `…` for what is left out."""
    start, end = span
    pieces: list[str] = []
    for number in range(start.line, min(end.line + 1, len(lines))):
        line = lines[number]
        first = start.column if number == start.line else 0
        last = end.column if number == end.line else len(line)
        runs = [(max(a, first), min(b, last)) for a, b in stretches(line, limit) if a <= last and b >= first]
        text = "…".join(line[a : min(b, a + limit + 1)] for a, b in runs)
        pieces.append(_MARK.sub(lambda found: "" if found[0][0] == "/" else found[0], text).strip())
        if sum(map(len, pieces)) > limit:
            break
    text = " ".join(filter(None, pieces))
    return text if len(text) <= limit else f"{text[:limit]}…"
