"""The errors that the user's own `mlir-opt` finds in a document, apart from those that we report too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.ide.findings.diagnostic import Diagnostic, Related
from mlir_lens.ide.findings.errors import error_diagnostics
from mlir_lens.ide.findings.lit import Expectations
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.layout import name_span
from mlir_lens.syntax.tokens import tokens_on
from mlir_lens.text.display import shortened
from mlir_lens.text.positions import Position, Span, span_on_line, units_to_column
from mlir_lens.workspace.document import Document

CODE = "mlir-opt"
_LONGEST_MESSAGE = 2000
_MOST_ERRORS = 200
_STDIN = "<stdin>"
# Older releases count a split file's lines from the start of each part.
_REPORT = re.compile(
    r"(?:within split at <stdin>:(?P<part>\d{1,9}) offset |(?P<file>\S.{0,500}?))"
    r":(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?: (?P<kind>error|warning|remark|note): (?P<message>.*)"
)


class Report(NamedTuple):
    """One message of the tool. `line` and `column` count from 1, and the column counts bytes."""

    kind: str
    file: str
    line: int
    column: int
    message: str


def verifier_flags(document: Document) -> list[str]:
    """To read the text from standard input and verify it. Nothing here comes from the file's RUN lines."""
    splits = len(document.chunks) > 1
    flags = ["--allow-unregistered-dialect", "--mlir-print-op-on-diagnostic=false"]
    return flags + ["--split-input-file"] * splits


def reports_in(output: str) -> list[Report]:
    reports = []
    lines = iter(output.split("\n"))
    for found in filter(None, (_REPORT.match(line[:_LONGEST_MESSAGE]) for line in lines)):
        number = int(found["line"]) + int(found["part"] or 1) - 1
        file = found["file"] or _STDIN
        reports.append(
            Report(found["kind"], file, number, int(found["column"] or 1), found["message"].strip())
        )
        if file == _STDIN:
            # The line that it quotes is the file's text, whatever that looks like.
            next(lines, None)
    return reports


def tool_errors(document: Document, reports: list[Report]) -> list[Diagnostic]:
    taken: set[int] = set()
    expectations = {chunk: Expectations(chunk) for chunk in document.chunks}
    for chunk in document.chunks:
        for ours in error_diagnostics(document, chunk):
            if ours.severity == "error" and not document.is_disabled(ours.code):
                taken.update(expectations[chunk].lines_about(ours))
            checkpoint()
    found = []
    for error, is_placed in _errors(document, reports):
        line = error.span.start.line
        # One that could be about any op could be about one of ours.
        if not (line in taken if is_placed else taken):
            found.append(expectations[document.source.chunk_at(line)].honoured(error))
        if len(found) == _MOST_ERRORS:
            break
        checkpoint()
    return found


def _errors(document: Document, reports: list[Report]) -> Iterator[tuple[Diagnostic, bool]]:
    for number, report in enumerate(reports):
        if report.kind == "error":
            related = []
            for note in map(reports.__getitem__, range(number + 1, len(reports))):
                if note.kind != "note":
                    break
                if note.file == _STDIN:
                    related.append(Related(_span_at(document, note), note.message))
            is_placed = report.file == _STDIN
            span = _span_at(document, report) if is_placed else _op_located_at(document, report)
            origin = f"{report.file}:{report.line}:{report.column}: " if report.line and not span else ""
            message = shortened(origin + report.message, _LONGEST_MESSAGE)
            yield Diagnostic(span or span_on_line(0, 0, 0), "error", CODE, message, related), span is not None


def _span_at(document: Document, report: Report) -> Span:
    lines = document.buffer.lines
    line = min(max(report.line, 1), len(lines)) - 1
    column = units_to_column(lines[line], max(report.column - 1, 0), "utf-8")
    return next((token.span for token in tokens_on(lines, line, column)), span_on_line(line, column, column))


def _op_located_at(document: Document, report: Report) -> Span | None:
    """MLIR reports an op that has a `loc(...)` at that location, which may be given by an alias."""
    lines = document.buffer.lines
    wanted = re.escape(f'"{report.file}":{report.line}:{report.column}') + r"(?!\d)"
    aliases = (re.match(rf"(#[\w$.]+) = loc\(.*{wanted}", line) for line in lines if line[:1] == "#")
    mention = re.compile("|".join([wanted, *(re.escape(f"loc({it[1]})") for it in aliases if it)]))
    for number, line in enumerate(lines):
        if line[:1] != "#" and (found := mention.search(line)):
            op = document.op_at(Position(number, found.start()))
            return name_span(op) if op.name and not op.is_root else None
    return None
