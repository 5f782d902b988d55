"""Show each allocation and copy with its size and its cause, and what is live at the peak.

Tensor code is shown as One-Shot Bufferize would leave it, and memref code as it is.
A function with many gets just the summary by cause, largest first, unless --all is given.

examples:
  mlir-lens explain model.mlir
  mlir-lens explain --by-loc model.mlir
  mlir-lens explain --opt mlir-opt --pipeline="--linalg-fuse-elementwise-ops --cse" model.mlir
  mlir-lens explain --all --options "bufferize-function-boundaries analysis-heuristic=top-down" model.mlir
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from textwrap import wrap
from typing import Protocol

from mlir_lens.cli.files import add_options_argument, for_each_file, settings_from
from mlir_lens.cli.following import Opt, add_opt_arguments, followed_record, opt_from
from mlir_lens.cli.terminal import styled
from mlir_lens.ide.costs.amounts import show_figure, show_size, show_total
from mlir_lens.ide.costs.explanation import (
    CauseGroup,
    Explained,
    FunctionReport,
    about_earlier_passes,
    by_location,
    explain_chunk,
)
from mlir_lens.ide.costs.hints import cost_label
from mlir_lens.ide.costs.records import function_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ir.nodes import Operation
from mlir_lens.text.display import abridged, counted, shortened, show_bytes
from mlir_lens.workspace.document import Document

_WIDTH = 100
_MOST_ANNOTATED = 20
_MOST_CAUSES = 10
_MOST_LINES = 8
_MOST_NOTES = 5


class _View(Protocol):
    """With --opt, `analysed` is the tool's output. Print each line number and sentence through these."""

    source: Document
    analysed: Document

    def origin(self, op: Operation) -> Operation | None: ...
    def source_line(self, line: int) -> int: ...
    def in_source_lines(self, sentence: str) -> str: ...
    def about_copy(self, op: Operation, sentence: str) -> str: ...


class _AsWritten:
    def __init__(self, document: Document) -> None:
        self.source = self.analysed = document

    def origin(self, op: Operation) -> Operation | None:
        return op

    def source_line(self, line: int) -> int:
        return line

    def in_source_lines(self, sentence: str) -> str:
        return sentence

    def about_copy(self, op: Operation, sentence: str) -> str:
        return sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--all", action="store_true", help="show every line and cause, however many")
    parser.add_argument("--by-loc", action="store_true", help="group by the source line that loc(…) names")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json: one line a file")
    add_options_argument(parser)
    add_opt_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    status = 0
    opt = opt_from(arguments)
    explain = (
        partial(_as_json, opt)
        if arguments.format == "json"
        else partial(_explain, arguments.all, arguments.by_loc, opt)
    )
    for text, refused in for_each_file(arguments.files, settings_from(arguments), explain):
        print(text)
        status |= refused
    return status


def _as_json(opt: Opt | None, name: str, document: Document) -> tuple[str, bool]:
    if opt and (outcome := opt.follow(name, document)):
        return json.dumps(followed_record(name, outcome)), bool(outcome.failures)
    return json.dumps({"file": name, "functions": [*function_records(document)]}), False


def _explain(
    everything: bool, by_loc: bool, opt: Opt | None, name: str, source: Document
) -> tuple[str, bool]:
    outcome = opt.follow(name, source) if opt else None
    view: _View = outcome or _AsWritten(source)
    lines, request, document = [], None, view.analysed
    if outcome:
        lines.append(styled(f"{name}: after {outcome.run.summary}, from {outcome.plan.origin}", "dim"))
    for chunk in document.chunks:
        for report in explain_chunk(document, chunk):
            if request != document.choice(chunk).request:
                request = document.choice(chunk).request
                origin = outcome.options_origin if outcome else request.description
                lines.append(styled(f"{name}: options from {origin}: {request.text or 'none'}", "dim"))
                lines += (styled(f"{name}: {it}", "dim") for it in about_earlier_passes(document, chunk))
            if outcome and outcome.leaves_out(report.function):
                lines += _function_line(view, report.function, outcome.why_left_out)
            else:
                lines += _function(view, report, everything, by_loc)
    if request is None and not (outcome and outcome.failures):
        lines.append(styled(f"{name}: no tensors, so nothing to bufferize, and no allocations or copies"))
    findings = all_diagnostics(source)
    if outcome:
        from mlir_lens.ide.pipeline.findings import with_outcome

        findings = with_outcome(findings, outcome)
    findings = [found for found in findings if found.severity != "hint"]
    lines += [""] * bool(findings)
    for (line, column), severity, message in ((d.span.start, d.severity, d.message) for d in findings):
        lines.append(styled(f"{name}:{line + 1}:{column + 1}: {severity}: {message}", "red"))
    return "\n".join(lines), any(
        found.severity == "error" or found.code in ("bufferization-failed", "pipeline-failed")
        for found in findings
    )


def _function_line(view: _View, function: Operation, headline: str) -> Iterator[str]:
    name = function.name if function.symbol is None else shortened(f"@{function.symbol}")
    yield ""
    yield styled(f"{name} (line {view.source_line(function.line) + 1}): {headline}", "bold")


def _function(view: _View, report: FunctionReport, everything: bool, by_loc: bool) -> Iterator[str]:
    yield from _function_line(view, report.function, report.headline)
    if by_loc:
        yield from _locations(view, report, everything)
    else:
        yield from _costs(view, report, everything)
    yield from _peak(view, report, everything)
    yield from _notes(view, report, everything)


def _costs(view: _View, report: FunctionReport, everything: bool) -> Iterator[str]:
    annotated = everything or len(report.entries) <= _MOST_ANNOTATED
    if annotated:
        yield from _annotated_source(view, report)
    if not annotated or sum(len(group.costs) for group in report.copy_causes) > 1:
        yield from _causes(view, "Copies", "copy", report.copy_causes, everything)
    if not annotated:
        yield from _causes(view, "New buffers with no copy", "buffer", report.allocation_causes, everything)
        yield ""
        yield styled("  --all shows each of them beside its line.", "dim")


def _annotated_source(view: _View, report: FunctionReport) -> Iterator[str]:
    def line_of(entry: Explained) -> int:
        return view.source_line(entry.cost.transfer.op.line)

    for line, entries in groupby(sorted(report.entries, key=line_of), line_of):
        source = view.source.buffer.lines[line][: 2 * _WIDTH].strip().expandtabs(1)
        yield styled(f"{line + 1:6} | ", "dim") + styled(shortened(source, _WIDTH - 9))
        for cost, reason in entries:
            transfer = cost.transfer
            is_copy = transfer.kind == "copy" and not transfer.folds
            yield styled(f"{'':6} | ", "dim") + styled(
                f"^ {cost_label(cost)}", "yellow" if is_copy else "cyan"
            )
            said = view.about_copy(transfer.op, reason.text) if is_copy else view.in_source_lines(reason.text)
            parts = [abridged(said), *[f"Fix: {reason.root.fix}."] * bool(reason.root.fix)]
            for part in parts if (is_copy or transfer.out_of_place) and not cost.is_written else ():
                yield from (styled(f"{'':6} |   ", "dim") + styled(row) for row in wrap(part, _WIDTH - 11))


def _causes(view: _View, title: str, noun: str, groups: list[CauseGroup], everything: bool) -> Iterator[str]:
    if groups:
        yield ""
        yield f"  {title} by cause, largest first:"
    shown = groups if everything else groups[:_MOST_CAUSES]
    for root, costs in shown:
        numbers = [*dict.fromkeys(str(view.source_line(cost.transfer.op.line) + 1) for cost in costs)]
        places = ", ".join(
            numbers if everything else numbers[:_MOST_LINES] + ["…"] * bool(numbers[_MOST_LINES:])
        )
        yield styled(f"  {show_total(costs):>10}", "yellow") + styled(
            f"  {abridged(view.in_source_lines(root.phrase)).removeprefix('that ')}"
        )
        yield styled(f"{'':14}{counted(len(costs), noun)} on line{'s' * bool(numbers[1:])} {places}", "dim")
        if root.fix:
            yield styled(f"{'':14}fix: {root.fix}", "dim")
    if rest := [cost for group in groups[len(shown) :] for cost in group.costs]:
        more = counted(len(groups) - len(shown), "more cause")
        yield styled(f"  {show_total(rest):>10}", "yellow") + f"  {more}, with {counted(len(rest), noun)}"


def _locations(view: _View, report: FunctionReport, everything: bool) -> Iterator[str]:
    for title, noun in (("Copies", "copy"), ("Allocations", "allocation")):
        # The tool's output has lost the source's own locations.
        costs = [
            it._replace(transfer=it.transfer._replace(op=origin))
            for it in report.timeline.figures.costs
            if it.transfer.kind == noun and (origin := view.origin(it.transfer.op))
        ]
        groups = by_location(view.source, costs)
        if groups:
            yield ""
            yield f"  {title} by location, largest first:"
        for place, costs in groups if everything else groups[:_MOST_CAUSES]:
            yield styled(f"  {show_total(costs):>10}", "yellow") + styled(
                f"  {abridged(place)} ({counted(len(costs), noun)})"
            )
        if not everything and (rest := len(groups[_MOST_CAUSES:])):
            yield styled(f"{'':14}{counted(rest, 'more location')}; --all shows them", "dim")


def _peak(view: _View, report: FunctionReport, everything: bool) -> Iterator[str]:
    timeline, figures = report.timeline, report.timeline.figures

    def mention(op: Operation) -> str:
        return f"{op.name} on line {view.source_line(op.line) + 1}"

    if timeline.live_at_peak or timeline.in_callee:
        yield ""
        at = mention(timeline.ops[timeline.peak_place])
        yield f"  The most is needed at {at}, {show_figure(figures, 'live_bytes')}:"
    if timeline.in_callee:
        yield styled(f"  {show_bytes(timeline.in_callee):>10}", "yellow") + "  in the callee"
    shown = timeline.live_at_peak if everything else timeline.live_at_peak[:_MOST_CAUSES]
    for it in shown:
        made = f"{shortened(it.name)} (line {view.source_line(it.op.line) + 1})"
        kept = "is never used" if it.last_use is it.op and not it.events else f"until {mention(it.last_use)}"
        yield styled(f"  {show_size(it.size):>10}", "yellow") + styled(f"  {made}, {kept}")
    if rest := len(timeline.live_at_peak) - len(shown):
        yield styled(f"{'':14}{counted(rest, 'smaller buffer')}", "dim")
    if report.remedies:
        yield ""
        yield f"  {show_figure(figures, 'peak_bytes')} is held, because:"
    for remedy in report.remedies:
        yield from wrap(
            remedy, _WIDTH, initial_indent="    ", subsequent_indent="      ", break_on_hyphens=False
        )


def _notes(view: _View, report: FunctionReport, everything: bool) -> Iterator[str]:
    lines: dict[str, list[int]] = {}
    for note in report.notes:
        lines.setdefault(note.message, []).append(view.source_line(note.op.line) + 1)
    yield from [""] * bool(lines)
    for message, numbers in [*lines.items()][: None if everything else _MOST_NOTES]:
        more = f" and {len(numbers) - 1} more" if numbers[1:] else ""
        text = f"Line {numbers[0]}{more}: {abridged(message)}"
        rows = wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
        yield from map(styled, rows)
    if not everything and len(lines) > _MOST_NOTES:
        yield styled(f"  {counted(len(lines) - _MOST_NOTES, 'more note')}; --all shows them.", "dim")
