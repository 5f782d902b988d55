"""Conditions under which things happen, as truth tables over a few numbered unknowns.

An unknown with a negative number is *murky*: it stands for something that we lost track of, so that one of
its two values may never occur. Equal conditions are equal tuples.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

_MOST_UNKNOWNS = 9


class Condition(NamedTuple):
    """Bit `n` of `table` is the outcome where the unknowns have the bits of `n`, the first the lowest."""

    unknowns: tuple[int, ...]
    table: int

    @property
    def is_murky(self) -> bool:
        return bool(self.unknowns) and self.unknowns[0] < 0


ALWAYS = Condition((), 1)
NEVER = Condition((), 0)


def unknown(number: int) -> Condition:
    return Condition((number,), 0b10)


def negated(condition: Condition) -> Condition:
    if not condition.unknowns:
        return NEVER if condition.table else ALWAYS
    return Condition(condition.unknowns, condition.table ^ _full(len(condition.unknowns)))


def both(first: Condition, second: Condition) -> Condition:
    if not first.unknowns:
        return second if first.table else NEVER
    if not second.unknowns:
        return first if second.table else NEVER
    if first == second:
        return first
    unknowns = tuple(sorted({*first.unknowns, *second.unknowns}))
    if len(unknowns) > _MOST_UNKNOWNS:
        return unknown(-(abs(hash((first, second))) | 1 << 62))
    kept, table = _reduced(len(unknowns), table_over(first, unknowns) & table_over(second, unknowns))
    if not kept:
        return ALWAYS if table else NEVER
    return Condition(tuple([unknowns[at] for at in kept]), table)


def either(first: Condition, second: Condition) -> Condition:
    return negated(both(negated(first), negated(second)))


def without(first: Condition, second: Condition) -> Condition:
    return both(first, negated(second))


def any_of(conditions: Iterable[Condition]) -> Condition:
    return reduce(either, conditions, NEVER)


def choice(test: Condition, then: Condition, otherwise: Condition) -> Condition:
    return either(both(test, then), without(otherwise, test))


def implies(first: Condition, second: Condition) -> bool:
    return without(first, second) is NEVER


def at_best(condition: Condition) -> Condition:
    """Whether it holds for some values of its murky unknowns."""
    while condition.is_murky:
        same = {number: unknown(number) for number in condition.unknowns}
        condition = either(
            *(substituted(condition, same | {condition.unknowns[0]: it}) for it in (ALWAYS, NEVER))
        )
    return condition


def substituted(condition: Condition, meanings: Mapping[int, Condition]) -> Condition:
    """With what each of its unknowns stands for."""
    unknowns, table = condition
    if not unknowns or table in (0, _full(len(unknowns))):
        return ALWAYS if table else NEVER
    rest = unknowns[:-1]
    high, low = Condition(rest, table >> (1 << len(rest))), Condition(rest, table & _full(len(rest)))
    return choice(meanings[unknowns[-1]], substituted(high, meanings), substituted(low, meanings))


def table_over(condition: Condition, unknowns: tuple[int, ...]) -> int:
    """The truth table over a list that has the condition's unknowns among others."""
    return _spread(condition.table, tuple(map(unknowns.index, condition.unknowns)), len(unknowns))


def _full(count: int) -> int:
    return (1 << (1 << count)) - 1


def _picked(row: int, places: tuple[int, ...]) -> int:
    return sum((row >> place & 1) << at for at, place in enumerate(places))


@lru_cache(maxsize=4096)
def _spread(table: int, places: tuple[int, ...], count: int) -> int:
    return sum((table >> _picked(row, places) & 1) << row for row in range(1 << count))


@lru_cache(maxsize=4096)
def _reduced(count: int, table: int) -> tuple[tuple[int, ...], int]:
    """The places of the unknowns that make a difference, and the table over just those."""
    rows = [row for row in range(1 << count) if table >> row & 1]
    kept = tuple(at for at in range(count) if any(not table >> (row ^ 1 << at) & 1 for row in rows))
    return kept, sum({1 << _picked(row, kept) for row in rows})
