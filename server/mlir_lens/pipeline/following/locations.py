"""Takes locations out of a text.

The tool is given the source without them, so that it locates each op in the source itself. They are then
taken out of what it prints, and kept beside the text.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.tokens import tokens_on
from mlir_lens.text.positions import Position

_PLACE = pattern(r'"<stdin>":(\d{1,9}):(\d{1,9})')
_ONLY_AT_END = pattern(r' loc\((?:"<stdin>":\d+:\d+|#loc\d*|unknown)\)\s*')
# After one of these, a location is the value of an attribute.
_BEFORE_A_VALUE = ("=", "<", "[", "(", ",", ":")


class Located(NamedTuple):
    """`places` has those of the op that ends on each row, a callee's first. Their columns count bytes."""

    lines: list[str]
    places: dict[int, list[Position]]


def without_locations(lines: Sequence[str]) -> list[str]:
    """Everything else stays in its line and column."""
    kept = [*lines]
    for row, line in enumerate(lines):
        for start, end in _locations_on(line) if "loc" in line else ():
            blanks = " " * len(line[start:end].encode(errors="replace"))
            growth = len(kept[row]) - len(line)
            kept[row] = kept[row][: start + growth] + blanks + kept[row][end + growth :]
    return kept


def located(printed: Sequence[str]) -> Located:
    lines, places = [*printed], {}
    for row, line in enumerate(printed):
        checkpoint()
        for start, end in reversed([*_locations_on(line)]):
            if not line[end:].strip():
                found = _PLACE.findall(line, start, end)
                places[row] = [Position(int(a) - 1, int(b) - 1) for a, b in found if a != "0"]
            lines[row] = lines[row][:start].removesuffix(" ") + lines[row][end:]
    return Located(lines, places)


def _locations_on(line: str) -> Iterator[tuple[int, int]]:
    first = line.find("loc(")
    if first < 0:
        return
    if first and _ONLY_AT_END.fullmatch(line, first - 1) and line[first - 2] != "=" and "//" not in line:
        yield first, len(line.rstrip())
        return
    tokens = tokens_on([line], 0)
    depth, start = 0, None
    for index, (text, span) in enumerate(tokens):
        if depth:
            depth += (text == "(") - (text == ")")
            if not depth and start is not None:
                yield start, span.end.column
        elif text == "(" and index and tokens[index - 1].text == "loc":
            is_value = index > 1 and tokens[index - 2].text in _BEFORE_A_VALUE
            depth, start = 1, None if is_value else tokens[index - 1].span.start.column
