"""What each pass of a run changed and cost. Everything is worked out when it is first asked for."""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.diff.changes import Changes, Counts
from mlir_lens.pipeline.diff.matching import Program
from mlir_lens.pipeline.dumps.history import History, Snapshot
from mlir_lens.pipeline.dumps.reading import Dump
from mlir_lens.pipeline.dumps.steps import Step, steps_of
from mlir_lens.pipeline.renaming import rows_of
from mlir_lens.pipeline.totals import Totals, combined, functions_of, totals_of
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.dump_headers import unreadable_form
from mlir_lens.workspace.document import Document

UNNAMED = "(passes not dumped)"
# A tree takes many times the memory of its text, and a step needs only two.
_TREES_KEPT = 4


class Effect(NamedTuple):
    """`back` has, for each row of an op after the step, the row where it started before, or else -1.

    It is `None` if the text is the same. `changed` has the first rows of the ops that changed.
    """

    counts: Counts
    back: Sequence[int] | None = None
    changed: frozenset[int] = frozenset()


class Entry(NamedTuple):
    """`figures` are those of all the functions seen so far. What could not be worked out is `None`."""

    step: int
    name: str
    symbol: str
    dump: Dump
    counts: Counts | None
    figures: Totals | None
    earlier: Totals | None
    note: str

    @property
    def is_unchanged(self) -> bool:
        return self.counts == Counts() and not self.dump.header.has_failed


class Timeline:
    """`like` gives the settings and the dialects. With `starts_with_source`, the first dump is of no pass."""

    def __init__(self, dumps: Sequence[Dump], like: Document, starts_with_source: bool = False) -> None:
        self.history = History(dumps, like.project.catalog)
        steps = [step for step in steps_of(self.history) if step.dump or not starts_with_source]
        # Unnamed steps are seldom shown, so they come last and leave no gaps in the numbers.
        self.steps = sorted(steps, key=lambda step: (not step.is_named, step.dump))
        self._like = like
        self._by_outcome: dict[int | None, list[Step]] = {}
        for step in self.steps:
            self._by_outcome.setdefault(step.outcome, []).append(step)
        # A dump's options are those in the header of the next bufferization.
        self._headers = like.with_text([f"{dump.title}\n" for dump in dumps] or "")
        self._effects: dict[Step, Effect | None] = {}
        self.document = lru_cache(_TREES_KEPT)(self._document)
        self._program = lru_cache(_TREES_KEPT)(self._new_program)

    def name(self, step: Step) -> str:
        return self.history.dumps[step.dump].header.name if step.is_named else UNNAMED

    def steps_into(self, dump: int) -> list[Step]:
        """Those whose outcome the dump shows."""
        return self._by_outcome.get(dump, [])

    def states(self, step: Step) -> tuple[Snapshot, Snapshot] | None:
        """The IR before and after the step, if both are known and can be read."""
        before, after = step.before(self.history), step.after(self.history)
        return (before, after) if before and after and not self._problem(before + after) else None

    def changes(self, step: Step) -> Changes | None:
        states = self.states(step)
        return states and Changes(self._program(states[0]), self._program(states[1]))

    def effect(self, step: Step) -> Effect | None:
        if step not in self._effects:
            states = self.states(step)
            if states and self.history.lines(states[0]) == self.history.lines(states[1]):
                self._effects[step] = Effect(Counts())
            else:
                changes = self.changes(step)
                self._effects[step] = _effect_of(changes) if changes else None
        return self._effects[step]

    def entries(self) -> Iterator[Entry]:
        functions: dict[str, Totals | None] = {}
        figures: Totals | None = None
        said: set[str] = set()
        for index, step in sorted(enumerate(self.steps), key=lambda it: (it[1].dump, it[1].is_named)):
            checkpoint()
            effect, dump = self.effect(step), self.history.dumps[step.dump]
            counts = effect and effect.counts
            if not step.is_named and counts in (None, Counts()):
                continue
            is_new = not functions or (step.scope and f"@{step.scope.symbol}" not in functions)
            if is_new and counts is not None:
                self._count(functions, step, step.before(self.history))
                figures = combined(functions.values())
            earlier = figures
            if counts != Counts():
                after = step.after(self.history)
                is_known = self._count(functions, step, after)
                figures = combined(functions.values()) if is_known else None
            # One cause often holds for many steps, and is named once.
            note = "" if (note := "" if counts else self.why_not_compared(step)) in said else note
            said.add(note)
            symbol = dump.header.symbol or (
                f"@{step.scope.symbol}" if step.scope and step.scope.symbol else ""
            )
            yield Entry(index, self.name(step), symbol, dump, counts, figures, earlier, note)

    def why_not_compared(self, step: Step) -> str:
        before, after = step.before(self.history), step.after(self.history)
        # A printing flag holds for the whole log, even where a dump does not show it.
        of_flag = unreadable_form(self.history.dumps[0].lines)
        if problem := of_flag or self._problem((before or ()) + (after or ())):
            return f"A dump {problem}."
        return f"No dump shows the IR {'before' if after else 'after'} this pass."

    def _problem(self, snapshot: Snapshot) -> str | None:
        dumps = (self.history.dumps[number] for number in {piece.dump for piece in snapshot})
        return next((dump.problem for dump in dumps if dump.problem), None)

    def _count(self, functions: dict[str, Totals | None], step: Step, snapshot: Snapshot | None) -> bool:
        """Bring the figures of the step's functions up to `snapshot`."""
        if snapshot is None or self._problem(snapshot):
            return False
        document = self.document(self.with_context(step, snapshot))
        found = functions_of(_chunk_of(document))
        if step.scope is None:
            functions.clear()
        elif (own := f"@{step.scope.symbol}") in found:
            found = {own: found[own]}
        else:
            functions[own] = Totals()
        functions |= {name: totals_of(document, function) for name, function in found.items()}
        return True

    def with_context(self, step: Step, snapshot: Snapshot) -> Snapshot:
        """With the symbols that it needs to be analysed."""
        moment = max(piece.dump for piece in snapshot)
        return self.history.with_symbols_used(step.scope, snapshot, moment) if step.scope else snapshot

    def _document(self, snapshot: Snapshot) -> Document:
        headers = self._headers
        options = headers.choice(headers.source.chunk_at(max(piece.dump for piece in snapshot))).request.text
        settings = self._like.settings._replace(forced_options=options)
        return Document([*self.history.lines(snapshot), ""], settings, self._like.project)

    def _new_program(self, snapshot: Snapshot) -> Program:
        return Program(_chunk_of(self.document(snapshot)))


def _chunk_of(document: Document) -> Chunk:
    return document.chunks[-1]


def _effect_of(changes: Changes) -> Effect:
    starts = {op: rows[0] for op, rows in rows_of(changes.old.chunk.statements)}
    back = array("i", [-1]) * len(changes.new.chunk.lines)
    for op, rows in rows_of(changes.new.chunk.statements):
        checkpoint()
        start = starts.get(changes.partner(op) or op, -1)
        for row in rows:
            back[row] = start
    return Effect(changes.counts, back, frozenset(op.line for op in changes.changed))
