"""Ops that we have no definition for: misspelt ones, and ones that we merely do not know."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.dialects.releases.names import has_open_bare_names, is_of_another_release
from mlir_lens.ir.definitions import Catalog

_SHORTEST_NAME, _LONGEST_NAME = 4, 100
# From this length on, a name is still recognisable with two slips in it.
_LONG_MNEMONIC = 9
_DIGITS = re.compile(r"\d+")


class Verdict(NamedTuple):
    code: str
    message: str
    replacement: str = ""


def within_edits(first: str, second: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    if abs(len(first) - len(second)) > edits:
        return False
    same = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    if same is None or not edits:
        return same is None
    first, second = first[same:], second[same:]
    rests = [(first[1:], second[1:]), (first[1:], second), (first, second[1:])]
    if first[:2] == second[1::-1]:
        rests.append((first[2:], second[2:]))
    return any(within_edits(*rest, edits - 1) for rest in rests)


def _differ_in_number(name: str, other: str) -> bool:
    """Then they are of one family, and one is hardly a slip for the other."""
    return _DIGITS.sub("0", name) == _DIGITS.sub("0", other) or name.rstrip("0123456789") == other


def nearest(name: str, candidates: Iterable[str], most_edits: int = 1) -> str | None:
    """Of the candidates that are fewest edits away, the one that has most of the same letters."""
    if not _SHORTEST_NAME <= len(name) <= _LONGEST_NAME:
        return None
    # Each edit brings in at most one letter and takes away at most one, which rules out nearly all.
    lower, letters = name.lower(), set(name.lower())
    alike = (other for other in candidates if abs(len(other) - len(name)) <= most_edits)
    alike = (other for other in alike if len(letters.symmetric_difference(other.lower())) <= 2 * most_edits)
    close = [other for other in alike if within_edits(lower, other.lower(), most_edits)]
    close = [other for other in close if not _differ_in_number(name, other)]
    for edits in range(most_edits + 1):
        if found := [other for other in close if within_edits(name.lower(), other.lower(), edits)]:
            return min(found, key=lambda other: (len({*name} - {*other}), len(other) == len(name), other))
    return None


def did_you_mean(suggestion: str | None) -> str:
    return f"; did you mean {suggestion}?" if suggestion else ""


def judge_name(catalog: Catalog, spelling: str, default_dialect: str) -> Verdict | None:
    dialect, dot, mnemonic = spelling.partition(".")
    if not dot:
        return _bare_name(catalog, spelling, default_dialect)
    if not catalog.knows_dialect(dialect):
        meant = nearest(dialect, catalog.dialects())
        if meant and catalog.lookup(name := f"{meant}.{mnemonic}"):
            return Verdict(
                "unknown-op", f"the dialect '{dialect}' is not known; did you mean '{name}'?", name
            )
        return None
    if is_of_another_release(spelling):
        return Verdict("unknown-op", f"'{spelling}' is newer than MLIR 22, so it is not checked")
    suggestion = nearest(spelling, catalog.op_names(dialect), 1 + (len(mnemonic) >= _LONG_MNEMONIC))
    hint = did_you_mean(suggestion and f"'{suggestion}'")
    if suggestion and within_edits(spelling.lower(), suggestion.lower(), 1):
        return Verdict("misspelt-op", f"the {dialect} dialect has no op '{spelling}'{hint}", suggestion)
    message = f"'{spelling}' is not a known op of the {dialect} dialect, so it is not checked{hint}"
    return Verdict("unknown-op", message, suggestion or "")


def _bare_name(catalog: Catalog, word: str, default_dialect: str) -> Verdict | None:
    if not catalog.knows_dialect(default_dialect):
        return None
    bare = [name.partition(".")[2] for own in (default_dialect, "builtin") for name in catalog.op_names(own)]
    qualified = (
        f"{dialect}.{word}" for dialect in ("func", "arith", "cf", "memref", "math", "scf", "tensor")
    )
    suggestion = next(filter(catalog.lookup, qualified), None) or nearest(word, bare)
    if suggestion:
        return Verdict("misspelt-op", f"'{word}' is not an op here; did you mean '{suggestion}'?", suggestion)
    if has_open_bare_names(default_dialect):
        return judge_name(catalog, f"{default_dialect}.{word}", default_dialect)
    return Verdict("syntax", f"expected an op such as 'dialect.name', not '{word[:40]}'")
