"""What types and attributes have in common: they are immutable, and equal when they print alike."""

import re
import zlib
from collections.abc import Iterable
from typing import Self

MAX_NESTING = 1000
LONGEST_TEXT = 4000


def abbreviated(text: str) -> str:
    """Keeps weights, and aliases that double at each step, from costing more than their source."""
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:120]}…{zlib.crc32(text.encode('utf-8', 'replace')):08x}"


def is_abbreviated(text: str) -> bool:
    return "…" in text and re.search("…[0-9a-f]{8}", text) is not None


class Term:
    """`text` is MLIR's spelling with aliases resolved.

    `exact` is false where part of it is a dialect's own syntax: two such terms may differ in text
    and still be the same to MLIR.
    """

    __slots__ = ("exact", "text")

    def __init__(self, text: str, parts: Iterable["Term | None"] = (), exact: bool = True) -> None:
        if len(text) > LONGEST_TEXT:
            text, exact = abbreviated(text), False
        self.text = text
        self.exact: bool = exact and all(part is None or part.exact for part in parts)

    def contradicts(self, other: Self) -> bool:
        """For terms that are not exact: whether the parts that we can read already differ."""
        return False

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Term) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


def joined(terms: Iterable[Term]) -> str:
    return ", ".join([term.text for term in terms])


def surely_differ(first: Term | None, second: Term | None) -> bool:
    """Whether both are known and MLIR would tell them apart."""
    if first is None or second is None or first.text == second.text:
        return False
    return (first.exact and second.exact) or type(first) is not type(second) or first.contradicts(second)
