"""Finds where a function ends without reading it.

Only a function that the reader would surely end at the same place is found. Any other is just read.
"""

from itertools import accumulate
from typing import NamedTuple

from mlir_lens.ir.definitions import Catalog
from mlir_lens.syntax.lexical import (
    BRACE,
    WORD,
    code_of,
    next_statement,
    next_token,
    pattern,
    starts_statement,
)

_HEADER = pattern(rf"(\w+\.\w+) +(?:(?:private|public|nested) +)?@({WORD})\s*(?:\(|$)")
_END = pattern(r"\s*(\}(?: loc\([^{}/]*\))?)\s*(?://|$)")
_PARENTHESES = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_ANGLES = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_PLAIN_SIGNATURE = pattern(
    rf"[^(]*+{_PARENTHESES}\s*(?:->\s*(?:{_PARENTHESES}|[!\w.]++(?:{_ANGLES})?)\s*)?"
    r"(?:attributes\s*\{[^{}]*+\}\s*)?\{\s*"
)
_CONTINUATION = pattern(r"%[\w$.]+\s*:|[{()\-!]|attributes\b|\w+\s*[<,)]")
_TRAITS = frozenset({"FunctionOpInterface", "IsolatedFromAbove"})


class FunctionExtent(NamedTuple):
    op_name: str
    symbol: str
    opening_row: int
    end_row: int
    end_column: int
    # Where the next statement starts.
    following: tuple[int, int]


def function_extent(
    lines: list[str], balances: list[int], row: int, column: int, limit: int, catalog: Catalog
) -> FunctionExtent | None:
    header = _HEADER.match(lines[row], column)
    definition = catalog.lookup(header[1]) if header else None
    if not header or not definition or not definition.traits >= _TRAITS:
        return None
    opening = _body_opening(lines, balances, row, column, limit)
    last = None if opening is None else _body_closing(lines, balances, opening, limit)
    if opening is None or last is None:
        return None
    end, following = _END.match(lines[last]), next_statement(lines, last + 1, limit)
    if end is None or following is None:
        return None
    return FunctionExtent(definition.name, header[2], opening, last, end.end(1), following)


def _body_opening(lines: list[str], balances: list[int], row: int, column: int, limit: int) -> int | None:
    """The row that ends with the body's brace, if all before it is one header and not a declaration."""
    header = code_of(lines[row])
    while balances[row] == 0:
        is_open = header.rstrip().endswith((",", "(", "->", ":")) or "(" not in header
        row, start = next_token(lines, row + 1, 0, limit)
        if starts_statement(lines, row, start, limit) or not _CONTINUATION.match(lines[row], start):
            return None
        if start <= column and lines[row][start] not in "{)-":
            return None
        if not is_open and not lines[row].startswith(("{", ")", "->", "attributes"), start):
            return None
        header += code_of(lines[row])
    return row if balances[row] == 1 and _PLAIN_SIGNATURE.fullmatch(header) else None


def _body_closing(lines: list[str], balances: list[int], opening: int, limit: int) -> int | None:
    depth = 1
    for row in range(opening + 1, limit):
        line = lines[row]
        # Another op may open on the line where this one closes.
        if depth == 1 and "}" in line and line.find("}") < line.rfind("{") and _closes_earlier_brace(line):
            return None
        depth += balances[row]
        if depth <= 0:
            return None if depth else row
    return None


def _closes_earlier_brace(line: str) -> bool:
    return -1 in accumulate([1 if brace == "{" else -1 for brace in BRACE.findall(code_of(line))])
