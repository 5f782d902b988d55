"""The tokens of any text, valid or not, for features that need more than the tree.

No token spans lines, so a line is read without those before it. Weights are left out.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mlir_lens.syntax.lexical import (
    ANY_STRING,
    NUMBER,
    STRING,
    SUFFIX,
    SYMBOL,
    VALUE,
    WORD,
    code_of,
    pattern,
    slashes_masked,
)
from mlir_lens.syntax.weights import LONG_LINE, stretches
from mlir_lens.text.positions import Span, span_on_line

Kind = Literal[
    "value", "label", "symbol", "attribute", "type", "string", "comment",
    "word", "number", "dimensions", "punctuation",
]  # fmt: skip

OPENERS, CLOSERS = ("(", "[", "{", "<"), (")", "]", "}", ">")

_NAMES = rf"{VALUE}|{SYMBOL}|{ANY_STRING}|//[^\r\n]*+|[\^#!]{SUFFIX}"
_DIMENSIONS = r"(?<=tensor<|memref<|vector<)(?:(?:\d+|[?*]|\[\d+\])x)++"
_NAME = pattern(_NAMES)
_TOKEN = pattern(rf"{_NAMES}|{WORD}|{_DIMENSIONS}|{NUMBER}|->|::|[<>=]=|\{{-#|#-\}}|[^\s\ufeff]")
_CLOSED_STRING = pattern(STRING)
_DIRECTIVE = pattern(r"//+\s*(?:[A-Z][\w-]*+(?<![a-z])(?:\{\w+\})?:|expected-)")
_SIGILS: dict[str, Kind] = {"%": "value", "^": "label", "@": "symbol", "#": "attribute", "!": "type"}

# Gives the text between the names, and the names, in turn. Real files repeat the former.
split_at_names = pattern(f"({_NAMES})").split


class Token(NamedTuple):
    text: str
    span: Span

    @property
    def kind(self) -> Kind:
        return kind_of(self.text)

    @property
    def is_unclosed(self) -> bool:
        """Whether this is a string that runs to the end of its line."""
        return self.text[0] == '"' and not _CLOSED_STRING.fullmatch(self.text)


def kind_of(text: str) -> Kind:
    """`#name` is an "attribute", `!name` a "type", and the `4x?x` of a shaped type its "dimensions"."""
    first = text[0]
    if first == '"':
        return "string"
    if first.isascii() and (first.isalpha() or first == "_"):
        return "word"
    if first in _SIGILS and text[1:] not in ("", "-}"):
        return _SIGILS[first]
    if text.startswith("//"):
        return "comment"
    if text[-1] == "x":
        return "dimensions"
    return "number" if first in "0123456789" else "punctuation"


def _scan(wanted: re.Pattern[str], text: str, line: int, start: int, end: int | None) -> list[Token]:
    scanned = slashes_masked(text) if len(text) <= LONG_LINE else text
    return [
        Token(text[found.start() : found.end()], span_on_line(line, *found.span()))
        for left, right in stretches(text, start, end)
        for found in wanted.finditer(scanned, left, right)
    ]


def tokens_of(text: str) -> list[Token]:
    """For one line, or a piece of one, that stands in no file."""
    return _scan(_TOKEN, text, 0, 0, None)


def tokens_on(lines: Sequence[str], line: int, start: int = 0, end: int | None = None) -> list[Token]:
    return _scan(_TOKEN, lines[line], line, start, end)


def names_on(lines: Sequence[str], line: int, start: int = 0, end: int | None = None) -> list[Token]:
    """Only the tokens with a sigil, the strings and the comment. That is several times quicker."""
    return _scan(_NAME, lines[line], line, start, end)


def _rows(
    lines: Sequence[str], spans: Sequence[Span], first_line: int
) -> Iterator[tuple[str, int, int, int | None]]:
    for start, end in spans:
        for line in range(start.line, min(end.line + 1, first_line + len(lines))):
            left, right = start.column if line == start.line else 0, end.column if line == end.line else None
            yield lines[line - first_line], line, left, right


def tokens_in(lines: Sequence[str], *spans: Span, first_line: int = 0) -> Iterator[Token]:
    """The spans start and end between tokens. `first_line` is the number of `lines[0]`, as for a chunk."""
    return (token for row in _rows(lines, spans, first_line) for token in _scan(_TOKEN, *row))


def names_in(lines: Sequence[str], *spans: Span, first_line: int = 0) -> Iterator[Token]:
    return (token for row in _rows(lines, spans, first_line) for token in _scan(_NAME, *row))


def code_end(line: str) -> int:
    """The column after the line's last token that is no comment."""
    start = stretches(line)[-1][0] if len(line) > LONG_LINE else 0
    return start + len(code_of(line[start:]).rstrip())


def is_comment(line: str) -> bool:
    """Whether the line holds a comment and no code."""
    first = _TOKEN.search(line, 0, LONG_LINE) if "//" in line[:LONG_LINE] else None
    return first is not None and first[0].startswith("//")


def is_directive(comment: str) -> bool:
    """Whether the comment is for lit, FileCheck or MLIR's verifier, and not for a reader."""
    return _DIRECTIVE.match(comment) is not None


def bracket_pairs(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """Inner pairs come first. A `>` that closes no `<` is a comparison."""
    opened: list[Token] = []
    for token in tokens:
        if token.text in OPENERS:
            opened.append(token)
        elif token.text in CLOSERS and opened and (token.text != ">" or opened[-1].text == "<"):
            yield opened.pop(), token


def open_brackets(tokens: Sequence[Token]) -> list[int]:
    """The indices of the brackets that the tokens leave open, outermost first."""
    closed = {opener for opener, _ in bracket_pairs(tokens)}
    return [index for index, token in enumerate(tokens) if token.text in OPENERS and token not in closed]


def excerpt(lines: Sequence[str], span: Span, limit: int) -> str:
    """At most about `limit` characters of the span's code, on one line, with `…` for what is left out."""
    pieces: list[str] = []
    for line, _, first, last in _rows(lines, [span], 0):
        text = "…".join(line[a : min(b, a + limit + 1)] for a, b in stretches(line, first, last, limit))
        pieces.append(text[: code_end(text)].strip())
        if sum(map(len, pieces)) > limit:
            break
    text = " ".join(filter(None, pieces))
    return text if len(text) <= limit else f"{text[:limit]}…"
