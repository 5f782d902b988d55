"""The results of a run, laid over a document that may have been edited since."""

import re
from collections import Counter
from collections.abc import Iterator

from mlir_lens.analysis.figures import figures_of
from mlir_lens.ide.costs.amounts import summary
from mlir_lens.ide.costs.hints import Hint, inlay_hints
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.hovers.hover import Hover, hover
from mlir_lens.ide.markdown import code, escape, line_link, prose
from mlir_lens.ide.pipeline.costs import costs_after
from mlir_lens.ide.pipeline.findings import FAILED, plan_span, source_item, with_outcome
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pipeline.diff.sequences import common_subsequence
from mlir_lens.pipeline.following.outcome import Outcome
from mlir_lens.pipeline.following.runs import Run
from mlir_lens.syntax.layout import name_at, name_span, span_of
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

_LINK = re.compile(r"\[line (\d+)( of the analysed IR)?\]\([^()\s]*\)")
_MOST_NAMED = 6


class Overlay:
    """Until the run has an `outcome`, or with only a `problem`, everything is answered as written."""

    def __init__(self, document: Document, run: Run, outcome: Outcome | None, problem: str = "") -> None:
        self.document, self.run, self.outcome, self.problem = document, run, outcome, problem
        self._revision = -1
        self._is_current = True
        # The lines that no edit has touched since the run: where each is now, and where it was.
        self._now: dict[int, int] = {}
        self._then: dict[int, int] = {}

    @property
    def is_current(self) -> bool:
        self._catch_up()
        return self._is_current

    @property
    def label(self) -> str:
        return f"After {self.state}"

    @property
    def state(self) -> str:
        """To follow the word "after"."""
        return self.run.summary + " (older text)" * (not self.is_current)

    def _catch_up(self) -> None:
        document, source, revision = self.document, self.run.source, self.document.revision
        if self._revision != revision:
            pairs = common_subsequence(source.buffer.lines, [*document.buffer.lines])
            self._now, self._then = dict(pairs), {now: then for then, now in pairs}
            self._is_current = source.buffer.lines == document.buffer.lines and _inputs(source) == _inputs(
                document
            )
            self._revision = revision
            if self.outcome:
                analysed = self.outcome.analysed
                analysed.settings = document.settings._replace(
                    forced_options=analysed.settings.forced_options
                )
                analysed.uri = document.uri

    def now(self, position: Position) -> Position | None:
        """Where a place of the text that was run is in the document."""
        self._catch_up()
        return Position(self._now[position.line], position.column) if position.line in self._now else None

    def then(self, position: Position) -> Position | None:
        """The reverse, in a chunk that the passes got through."""
        self._catch_up()
        line = self._then.get(position.line)
        if line is None or not self.outcome or self.run.source.source.chunk_at(line) in self.outcome.failures:
            return None
        return Position(line, position.column)

    def diagnostics(self, as_written: list[Diagnostic]) -> list[Diagnostic]:
        """Those of an older text would mark the wrong words, so then only the live ones are shown."""
        if not self.is_current:
            return as_written
        found = with_outcome(as_written, self.outcome) if self.outcome else [*as_written]
        if self.problem and not self.document.is_disabled(FAILED):
            found.append(Diagnostic(plan_span(self.run), "warning", FAILED, self.problem))
        return found

    def hints(self, span: Span) -> list[Hint]:
        """A line that was edited since, or that the tool failed on, has the hints of the text as written."""
        lines = range(span.start.line, min(span.end.line + 1, len(self.document.buffer.lines)))
        followed = {then.line for line in lines if (then := self.then(Position(line, 0)))}
        live = inlay_hints(self.document, span) if len(followed) < len(lines) else []
        hints = [hint for hint in live if not self.then(hint.position)]
        suffix = " (older text)" * (not self.is_current)
        for hint, count in Counter(self._hints_on(followed)).items():
            if position := self.now(hint.position):
                label = hint.label if hint.is_type else f"{count} times " * (count > 1) + hint.label + suffix
                hints.append(hint._replace(position=position, label=label))
        return hints

    def _hints_on(self, source_lines: set[int]) -> Iterator[Hint]:
        """At their places in the text that was run."""
        outcome = self.outcome
        rows = (
            [row for row, line in enumerate(outcome.source_lines) if line in source_lines] if outcome else []
        )
        if not (outcome and rows):
            return
        for op, is_copy, hint in costs_after(outcome, rows[0], rows[-1]):
            if hint.position.line in source_lines:
                cause = outcome.cause_of(op) if is_copy else None
                said = (
                    outcome.about_copy(op, hint.tooltip) if cause else outcome.in_source_lines(hint.tooltip)
                )
                label = hint.label + (f" from {cause.name}" if cause else "")
                yield hint._replace(label=label, tooltip=f"{self.label}: {said}")
        span = Span(Position(rows[0], 0), Position(rows[-1], 0))
        for hint in inlay_hints(outcome.analysed, span) if self.document.settings.buffer_type_hints else ():
            item = source_item(outcome, Span(hint.position, hint.position)) if hint.is_type else None
            if isinstance(item, Value) and (end := span_of(item).end).line in source_lines:
                yield hint._replace(position=end)

    def next_copy(self, after: Position) -> Span | None:
        ops = (op for copying in self.outcome.copying().values() for op in copying) if self.outcome else ()
        spans = sorted(span for op in ops if (span := self.span_now(name_span(op))))
        return next((span for span in spans if span.start.line > after.line), spans[0] if spans else None)

    def span_now(self, span: Span) -> Span | None:
        start, end = self.now(span.start), self.now(span.end)
        return Span(start, end) if start and end else None

    def analysed_function(self, position: Position) -> Operation | None:
        """What became of the function at a place of the document."""
        then = self.then(position)
        op = self.run.source.op_at(then) if then else None
        around = (it for it in (op, *op.ancestors()) if it.has("FunctionOpInterface")) if op else ()
        later = (
            (it for function in around for it in self.outcome.descendants(function)) if self.outcome else ()
        )
        return next((it for it in later if it.has("FunctionOpInterface") and it.children), None)

    def as_written(self, function: Operation) -> str:
        """Without even the passes that we could apply ourselves."""
        return f"As written: {summary(figures_of(self.document.analysis_of(function), function))}"

    def place_of(self, op: Operation) -> Operation:
        """The op of the document that stands for an analysed one, or else the one at its top."""
        origin = self.outcome.origin(op) if self.outcome else None
        position = self.now(name_span(origin).start) if origin else None
        return self.document.op_at(position or Position(0, 0))

    def hover(self, position: Position, beside_diagnostics: bool) -> Hover | None:
        then = self.then(position)
        after = then and self._hover_after(then, beside_diagnostics and self.is_current)
        written = hover(self.document, position, beside_diagnostics and not after)
        if not (after and written):
            return written
        if after == written.markdown:
            return written._replace(markdown=f"{after}\n\nThe same after {escape(self.state)}.")
        parts = [f"**{escape(self.label)}**", after, "**As written**", written.markdown]
        return written._replace(markdown="\n\n".join(parts))

    def _hover_after(self, position: Position, beside_diagnostics: bool) -> str | None:
        assert self.outcome
        outcome, op = self.outcome, self.run.source.op_at(position)
        named = name_at(op, position)
        if named is None:
            has_tensors = any(it.is_tensor for it in op.operands) or any(it.is_tensor for it in op.results)
            return self._fate_of(op) if has_tensors and name_span(op).touches(position) else None
        if not named[0].is_tensor:
            return None
        later = outcome.counterpart(named[0])
        found = later and hover(outcome.analysed, span_of(later).start, beside_diagnostics)
        if not found:
            return f"{code(named[0].name)} does not survive the passes. {self._fate_of(op)}"
        return _LINK.sub(
            lambda it: f"line {it[1]}{it[2]}" if it[2] else line_link(self.document.uri, int(it[1]) - 1),
            outcome.in_source_lines(found.markdown),
        )

    def _fate_of(self, op: Operation) -> str:
        assert self.outcome
        counts = Counter(it.name for it in self.outcome.descendants(op))
        names = [code(name) + f" × {count}" * (count > 1) for name, count in counts.most_common(_MOST_NAMED)]
        if not names:
            return f"Nothing is left of this {code(op.name)}."
        became = f"This {code(op.name)} has become {', '.join(names)}{', …' * (len(counts) > _MOST_NAMED)}."
        hints = dict.fromkeys(it for it in self._hints_on({name_span(op).start.line}) if not it.is_type)
        costs = [f"{it.label}: {it.tooltip.removeprefix(f'{self.label}: ')}" for it in hints]
        stays = f"This {code(op.name)} is still there."
        return "\n\n".join(
            [stays if counts == {op.name: 1} else became, *(prose(it, self.document.uri) for it in costs)]
        )


def _inputs(document: Document) -> tuple[object, ...]:
    """The settings that a run depends on."""
    settings, project = document.settings, document.project.settings
    return (
        settings.mlir_opt,
        settings.file_options,
        *((it.options, it.pipeline) for it in (settings, project)),
    )
