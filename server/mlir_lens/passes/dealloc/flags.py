"""Whether a value owns its buffer, as an expression that is worked out statically where that is possible."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint

# What a flag is on every run. `None` while no way to it is known, which the solver takes for the best case.
Verdict = bool | Literal["varies"] | None


class Received:
    """The flag that goes with a block argument or a result: one of those that were passed for it."""

    def __init__(self, receiver: Value) -> None:
        self.receiver = receiver
        self.inputs: list[Flag] = []
        # The flags that one operand feeds, this one included. They are added to the IR together.
        self.slot: Sequence[Received] = (self,)
        self.verdict: Verdict = None


class Same(NamedTuple):
    """Whether two memrefs are in one buffer."""

    first: Value
    second: Value


class Not(NamedTuple):
    flag: Flag


class Joined:
    """A conjunction or a disjunction. One that has a `call` is computed straight after that."""

    def __init__(self, needs_all: bool, flags: Sequence[Flag], call: Operation | None = None) -> None:
        self.needs_all = needs_all
        self.flags = flags
        self.call = call


Flag = bool | None | Received | Same | Not | Joined


def all_of(*flags: Flag) -> Flag:
    return Joined(True, flags)


def any_of(flags: Sequence[Flag]) -> Flag:
    return flags[0] if len(flags) == 1 else Joined(False, flags)


def verdict_of(flag: Flag) -> Verdict:
    if flag is None or isinstance(flag, bool):
        return flag
    if isinstance(flag, Received):
        return flag.verdict
    if isinstance(flag, Same):
        return "varies"
    if isinstance(flag, Not):
        inner = verdict_of(flag.flag)
        return not inner if isinstance(inner, bool) else inner
    verdicts = {*map(verdict_of, flag.flags)}
    if (not flag.needs_all) in verdicts:
        return not flag.needs_all
    return None if None in verdicts else "varies" if "varies" in verdicts else flag.needs_all


def agreed(verdicts: Iterable[Verdict]) -> Verdict:
    known = {*verdicts} - {None}
    return "varies" if len(known) > 1 else next(iter(known), None)


def solve(flags: Sequence[Received]) -> None:
    """Each verdict changes at most twice. Most settle in the first pass, as `flags` is in running order."""
    changed = True
    while changed:
        changed = False
        for flag in flags:
            checkpoint()
            verdict = agreed([flag.verdict, *map(verdict_of, flag.inputs)])
            changed, flag.verdict = changed or verdict != flag.verdict, verdict
