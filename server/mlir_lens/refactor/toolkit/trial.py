"""Tries an edit on a scratch document, to see what it does to copies and to the pass's refusals.

The scratch document is kept and edited back and forth, so that it analyses only what an edit touches.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mlir_lens.analysis.bufferization import Bufferization, units_of
from mlir_lens.analysis.costs import costs_of, real_copies
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.refusals import refusals_at
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined
from mlir_lens.refactor.toolkit.callers import ops_naming
from mlir_lens.refactor.toolkit.editing import text_of
from mlir_lens.refactor.toolkit.statements import MATERIALIZE
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import ops_spelled
from mlir_lens.text.differences import end_of
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

# The most lines that are analysed again while actions are only listed.
_QUICK_LINES = 120

_SCRATCH: WeakKeyDictionary[Document, tuple[int, Document]] = WeakKeyDictionary()

# What multiplies a copy's known bytes: named sizes, an unknown element width, an unknown trip count.
_Unknowns = tuple[tuple[str, ...], bool, bool]


class Tally(NamedTuple):
    copies: int
    bytes: Counter[_Unknowns]
    refusals: Sequence[Refusal]


class Trial(NamedTuple):
    """The refusals `after` belong to a text that is gone: their ops tell a name and no place."""

    before: Tally
    after: Tally

    @property
    def copies_fewer_bytes(self) -> bool:
        """Whatever the unknown sizes and trip counts are."""
        return self.after.bytes < self.before.bytes

    def require_no_new_refusal(self) -> None:
        _require_none_new(self.before.refusals, self.after.refusals)


def _require_none_new(before: Sequence[Refusal], after: Sequence[Refusal]) -> None:
    allowed = Counter((refusal.op.name, refusal.rule) for refusal in before)
    for refusal in after:
        allowed[refusal.op.name, refusal.rule] -= 1
        if allowed[refusal.op.name, refusal.rule] < 0:
            raise Declined(f"One-Shot Bufferize would then stop: {refusal.message}.")


def require_materializable(document: Document, op: Operation, edits: Sequence[TextEdit]) -> None:
    """For edits anywhere in the chunk of `op`. A materialization is the one write that no copy can help."""
    chunk = chunk_of(op)
    if any(ops_spelled(chunk.root, MATERIALIZE)) or any(MATERIALIZE in edit.text for edit in edits):
        with _edited(document, edits) as scratch:
            after = _refusals_in_materializers(scratch, scratch.source.chunk_at(chunk.first_line))
        if after:
            _require_none_new(_refusals_in_materializers(document, chunk), after)


def _refusals_in_materializers(document: Document, chunk: Chunk) -> list[Refusal]:
    units = dict.fromkeys(map(unit_of, ops_spelled(chunk.root, MATERIALIZE)))
    return _refusals(document.analysis(chunk), units)


def _refusals(analysis: Bufferization, units: Iterable[Operation]) -> list[Refusal]:
    return [refusal for unit in units for refusal in analysis.survey(unit, refusals_at)]


def is_quick_to_try(op: Operation) -> bool:
    unit = unit_of(op)
    return (unit.height if unit.has("IsolatedFromAbove") else len(chunk_of(op).lines)) <= _QUICK_LINES


def try_edits(document: Document, op: Operation, edits: Sequence[TextEdit], thorough: bool) -> Trial:
    """For edits within the function of `op`. Its callers count too, if `thorough` or if that is quick."""
    units, chunk = [unit_of(op)], chunk_of(op)
    if not units[0].has("IsolatedFromAbove"):
        units = [*units_of(chunk.root)]
    start = units[0].span.start
    with _edited(document, edits) as scratch:
        root = scratch.source.chunk_at(start.line).root
        tried = [unit_of(scratch.op_at(start))] if units[0].has("IsolatedFromAbove") else [*units_of(root)]
        if _seen_by_callers(document, units[0]) != _seen_by_callers(scratch, tried[0]):
            callers = _with_callers(document, units[0], None if thorough else 3 * _QUICK_LINES)
            if callers:
                units, tried = callers, _with_callers(scratch, tried[0], None)
        return Trial(_tally(document, units), _tally(scratch, tried))


def _seen_by_callers(document: Document, unit: Operation) -> object:
    callee = document.analysis_of(unit).as_callee(unit) if unit.has("FunctionOpInterface") else None
    return callee and callee._replace(assumed=None)


def _with_callers(document: Document, function: Operation, most_lines: int | None) -> list[Operation]:
    """The function, and those that name it or one of them. Empty if they are too long together."""
    found = [function]
    for callee in found:
        if most_lines and sum(unit.height + 1 for unit in found) > most_lines:
            return []
        naming = map(unit_of, ops_naming(document, callee)) if callee.symbol else ()
        found += [unit for unit in dict.fromkeys(naming) if unit.name and unit not in found]
    return found


def _tally(document: Document, units: Sequence[Operation]) -> Tally:
    analysis: Bufferization = document.analysis(chunk_of(units[0]))
    copies = [cost for unit in units for cost in real_copies(analysis.survey(unit, costs_of))]
    totals: Counter[_Unknowns] = Counter()
    for cost in copies:
        totals[cost.size.factors, cost.size.in_bytes, cost.repetition.in_unknown_loop] += cost.known_bytes
    return Tally(len(copies), totals, _refusals(analysis, units))


def _scratch_for(document: Document) -> Document:
    """Taken out of the cache, to which it returns only with the right text."""
    revision, scratch = _SCRATCH.pop(document, (None, None))
    if scratch is None or scratch.settings != document.settings or scratch.project is not document.project:
        return document.copy()
    if revision != document.revision:
        scratch.edit(None, [*document.buffer.lines])
    return scratch


@contextmanager
def _edited(document: Document, edits: Sequence[TextEdit]) -> Iterator[Document]:
    span = Span(min(edit.span.start for edit in edits), max(edit.span.end for edit in edits))
    text, scratch = text_of(document, span, edits), _scratch_for(document)
    scratch.edit(span, text)
    yield scratch
    scratch.edit(Span(span.start, end_of(span.start, text)), document.buffer.slice(span))
    _SCRATCH[document] = document.revision, scratch
