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


def stretches(
    line: str, start: int = 0, end: int | None = None, long_line: int = LONG_LINE
) -> list[tuple[int, int]]:
    """The runs of columns that are left when long literals are cut out of a long line, or part of one."""
    end = len(line) if end is None else min(end, len(line))
    if end - start <= long_line:
        return [(start, end)]
    kept, column = [], start
    while (found := _LITERAL_START.search(line, column, end)) and found[0] != "//":
        if found[0] == '"':
            first, column = found.start(), _string_end(line, found.end())
        else:
            first = found.end()
            column = _find(line, '"', first, _find(line, ">", first, end))
        if column - first > _LONG_LITERAL:
            kept.append((start, first))
            start = column
    return [*kept, (start, end)]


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


def scan(wanted: re.Pattern[str], line: str, start: int = 0, end: int | None = None) -> list[re.Match[str]]:
    """Like `finditer`, but leaves out long literals."""
    return [
        found for left, right in stretches(line, start, end) for found in wanted.finditer(line, left, right)
    ]


def marks_on(lines: list[str], line: int, start: int = 0, end: int | None = None) -> list[Mark]:
    return [Mark(it[0], span_on_line(line, *it.span())) for it in scan(_MARK, lines[line], start, end)]


def _rows(lines: list[str], span: Span) -> Iterator[tuple[int, int, int | None]]:
    start, end = span
    for line in range(start.line, min(end.line + 1, len(lines))):
        yield line, start.column if line == start.line else 0, end.column if line == end.line else None


def marks_in(lines: list[str], *spans: Span) -> Iterator[Mark]:
    """The spans start and end between tokens."""
    return (mark for span in spans for row in _rows(lines, span) for mark in marks_on(lines, *row))


def excerpt(lines: list[str], span: Span, limit: int) -> str:
    """At most about `limit` characters of the span's code, on one line, with `…` for what is left out."""
    pieces: list[str] = []
    for number, first, last in _rows(lines, span):
        line = lines[number]
        text = "…".join(line[a : min(b, a + limit + 1)] for a, b in stretches(line, first, last, limit))
        pieces.append(_MARK.sub(lambda found: "" if found[0][0] == "/" else found[0], text).strip())
        if sum(map(len, pieces)) > limit:
            break
    text = " ".join(filter(None, pieces))
    return text if len(text) <= limit else f"{text[:limit]}…"
