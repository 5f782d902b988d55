"""Which two states of the IR show what each pass did, whether it was dumped before, after or both."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.dumps.history import History, Snapshot
from mlir_lens.pipeline.dumps.reading import Scope


class Step(NamedTuple):
    """One run of a pass on one scope. `dump` has its header, and the dump `outcome` shows what it left.

    A step that is not `is_named` stands for whatever ran between two dumps, which is mostly nothing.
    """

    dump: int
    scope: Scope | None
    outcome: int | None
    is_named: bool = True

    def before(self, history: History) -> Snapshot | None:
        if self.outcome is None:
            return history.snapshot(self.scope, self.dump)
        known = history.snapshot(self.scope, self.outcome - 1)
        return known or (None if self.scope else history.module_before(self.outcome))

    def after(self, history: History) -> Snapshot | None:
        if self.outcome is None or history.source_of(self.scope, self.outcome) != self.outcome:
            return None
        return history.snapshot(self.scope, self.outcome)


def steps_of(history: History) -> Iterator[Step]:
    unanswered = _without_after(history)
    # For each scope, the pass that was last dumped before it ran, and whose outcome is still to come.
    waiting: dict[Scope | None, int] = {}
    explained: set[int] = set()
    for moment, (dump, scope) in enumerate(zip(history.dumps, history.scopes, strict=True)):
        checkpoint()
        inside = [it for it in waiting if it] if scope is None else []
        if not dump.header.is_before:
            yield Step(moment, scope, moment)
        elif inside:
            yield from (Step(waiting[it], it, moment) for it in inside)
            explained.update(waiting[it] for it in inside)
        elif (cause := waiting.get(scope, waiting.get(None))) is not None and (
            scope is None or history.latest(scope, moment - 1) <= cause
        ):
            yield Step(cause, scope, moment)
            explained.add(cause)
        else:
            yield Step(moment, scope, moment, is_named=False)
        for covered in (scope, *inside):
            waiting.pop(covered, None)
        if moment in unanswered:
            waiting[scope] = moment
    yield from (Step(moment, history.scopes[moment], None) for moment in unanswered - explained)


def _without_after(history: History) -> set[int]:
    """The dumps before a pass that has no dump after it."""
    unanswered: set[int] = set()
    last: dict[tuple[str, str, Scope | None], int] = {}
    for moment, (dump, scope) in enumerate(zip(history.dumps, history.scopes, strict=True)):
        key = dump.header.name, dump.header.symbol, scope
        if dump.header.is_before:
            unanswered.add(moment)
            last[key] = moment
        else:
            unanswered.discard(last.pop(key, -1))
    return unanswered
