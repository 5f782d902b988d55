"""Applies one kind of refactoring at many ops in turn, each on the IR that the last one left."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.interfaces.functions import called_function
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.action import Bulk, Offer
from mlir_lens.refactor.catalog import (
    flaw_around,
    ignores_errors,
    is_quick_to_try,
    module_of,
    offers_at,
    tolerated_by,
)
from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite.declined import Declined


class Outcome(NamedTuple):
    """A `reason` says why nothing was done at `op`."""

    op: Operation
    title: str
    reason: str = ""


def callees_first(units: Sequence[Operation]) -> list[Operation]:
    """So that a caller is rewritten for what its callees have become. Otherwise in the given order."""
    wanted, seen, ordered = set(units), set(), []
    pending = [(unit, False) for unit in reversed(units)]
    while pending:
        checkpoint()
        unit, is_due = pending.pop()
        if is_due:
            ordered.append(unit)
        elif unit in wanted and unit not in seen:
            seen.add(unit)
            callees = [called_function(op) for op in unit.walk() if op.has("CallOpInterface")]
            pending += [(unit, True), *((callee, False) for callee in reversed(callees) if callee)]
    return ordered


class Batch:
    """`progress` hears of each op that is dealt with, perhaps more than once."""

    def __init__(
        self, gate: Gate, kind: str, key: str = "", progress: Callable[[Operation], object] = lambda _: None
    ) -> None:
        self._gate, self._kind, self._key, self._progress = gate, kind, key, progress
        self._flaws: dict[Operation, str] = {}

    def candidates(self, ops: Sequence[Operation]) -> list[Operation]:
        applies_to = getattr(module_of(self._kind), "applies_to", None)
        return [op for op in ops if op.name and (applies_to is None or applies_to(op))]

    def run(self, ops: Sequence[Operation]) -> list[Outcome]:
        """For `candidates`. An op that an earlier step erased is passed over."""
        for op in ops:
            if (unit := unit_of(op)) not in self._flaws:
                self._flaws[unit] = "" if ignores_errors(self._kind) else flaw_around(op)
        if ignores_errors(self._kind):
            return self._unproved(ops)
        tolerated = tolerated_by(self._kind)
        return self._gate.each(ops, self._unproved, lambda op: self._first_that_works(op, True), tolerated)

    def _offers(self, op: Operation) -> Iterator[Offer]:
        """With no key, the plain variant, or any where none is plain. A module's others repeat its parts'."""
        if self._gate.rewriter.is_erased(op):
            return
        others = []
        for offer in offers_at(self._gate.document, op, self._kind, self._flaws[unit_of(op)]):
            if offer.key == self._key or (offer.rewrite is None and not offer.key):
                yield offer
                return
            others.append(offer)
        yield from () if self._key or op.has("SymbolTable") else others

    def _unproved(self, ops: Sequence[Operation]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        waiting, singly = (
            ([*ops], []) if getattr(module_of(self._kind), "HAS_BULK_OFFERS", False) else ([], [*ops])
        )
        while waiting:
            planned = {}
            for op in waiting:
                checkpoint()
                offer = next(self._offers(op), None)
                # Where it is quick, the offer's own trial measures more than a shortfall does.
                if offer and offer.bulk and not (offer.bulk.shortfall and is_quick_to_try(op)):
                    planned[op] = offer.title, offer.bulk
                elif offer and offer.rewrite is None:
                    outcomes.append(Outcome(op, offer.title, offer.reason))
                elif offer:
                    singly.append(op)
            done = self._in_bulk(planned)
            outcomes += done.values()
            waiting = [op for op in planned if op not in done]
        return outcomes + [outcome for op in singly for outcome in self._first_that_works(op, False)]

    def _in_bulk(self, planned: Mapping[Operation, tuple[str, Bulk]]) -> dict[Operation, Outcome]:
        """Leaves out the ops whose plan another spoiled. If some fall short, it takes back all."""
        rewriter, start = self._gate.rewriter, self._gate.rewriter.mark
        changed: set[Operation] = set()
        made = []
        for op, (title, bulk) in planned.items():
            if changed.isdisjoint(bulk.rests_on):
                mark = rewriter.mark
                bulk.rewrite(rewriter)
                changed.update(rewriter.changed_since(mark))
                made.append((op, title, bulk.shortfall))
                self._progress(op)
        outcomes = [Outcome(op, title, shortfall() if shortfall else "") for op, title, shortfall in made]
        if failed := [outcome for outcome in outcomes if outcome.reason]:
            rewriter.undo(start)
        return {outcome.op: outcome for outcome in failed or outcomes}

    def _first_that_works(self, op: Operation, is_proved: bool) -> list[Outcome]:
        checkpoint()
        self._progress(op)
        refusals = []
        for offer in self._offers(op):
            try:
                if offer.rewrite is None:
                    raise Declined(offer.reason)
                with self._gate.proving(tolerated_by(self._kind), is_proved):
                    offer.rewrite(self._gate.rewriter)
            except Declined as refusal:
                refusals.append(Outcome(op, offer.title, str(refusal)))
            else:
                return [Outcome(op, offer.title)]
        return refusals[:1]


def apply_at_each(gate: Gate, ops: Sequence[Operation], kind: str, key: str = "") -> None:
    """Raises Declined if that changes nothing."""
    outcomes = Batch(gate, kind, key).run(ops)
    if all(outcome.reason for outcome in outcomes):
        raise Declined(outcomes[0].reason if outcomes else "There is nothing to change.")
