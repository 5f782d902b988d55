"""Applies one kind of refactoring at many ops in turn, each proved on the text that the last one left."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.interfaces.functions import called_function
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.catalog import actions_at
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.differences import edits_between, end_of, moved_by
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


class Outcome(NamedTuple):
    """`place` is in the text as it first was. A `reason` says why nothing was done there."""

    place: Position
    title: str
    reason: str = ""


def _offers(document: Document, op: Operation, kind: str, key: str) -> list[Offer]:
    """With no `key`, the plain variant, or any where none is plain. A module's others repeat its parts'."""
    found = [offer for _, offer in actions_at(document, op, [kind])]
    return [offer for offer in found if offer.key == key] or ([] if key or op.has("SymbolTable") else found)


def callees_first(units: Sequence[Operation]) -> list[Operation]:
    """So that a caller is rewritten for what its callees have become. Otherwise in the given order."""
    wanted, seen, ordered = set(units), set(), []
    pending = [(unit, False) for unit in reversed(units)]
    while pending:
        unit, is_due = pending.pop()
        if is_due:
            ordered.append(unit)
        elif unit in wanted and unit not in seen:
            seen.add(unit)
            callees = [called_function(op) for op in unit.walk() if op.has("CallOpInterface")]
            pending += [(unit, True), *((callee, False) for callee in reversed(callees) if callee)]
    return ordered


def _successor(
    document: Document, place: Position, made: Iterable[tuple[Span, Position]]
) -> Operation | None:
    """The op whose name was at `place` before those spans were replaced by text with those ends."""
    for span, end in made:
        if (moved := moved_by(place, span, end)) is None:
            return None
        place = moved
    return document.op_at(place)


def apply_at_each(
    document: Document, ops: Iterable[Operation], kind: str, key: str = ""
) -> Iterator[Outcome]:
    """Edits `document`. An op that an earlier edit rewrote or moved is passed over."""
    made: list[tuple[Span, Position]] = []
    for first, old in [(name_span(op).start, op) for op in ops if op.name]:
        op = old if document.op_at(old.span.start) is old else _successor(document, first, made)
        if op is None:
            continue
        refusals = []
        for offer in _offers(document, op, kind, key):
            try:
                if offer.build is None:
                    raise Declined(offer.reason)
                edits = offer.build()
            except Declined as refusal:
                refusals.append(Outcome(first, offer.title, str(refusal)))
                continue
            for span, text in reversed(edits):
                document.edit(span, text)
                made.append((span, end_of(span.start, text)))
            yield Outcome(first, offer.title)
            break
        else:
            yield from refusals[:1]


def edits_at_each(document: Document, ops: Sequence[Operation], kind: str, key: str = "") -> list[TextEdit]:
    """What `apply_at_each` would do, as one list of edits. Raises Declined if that is nothing."""
    trial = document.copy()
    outcomes = [*apply_at_each(trial, ops, kind, key)]
    if all(outcome.reason for outcome in outcomes):
        raise Declined(outcomes[0].reason if outcomes else "There is nothing to change.")
    return [*edits_between(document.buffer, trial.buffer)]
