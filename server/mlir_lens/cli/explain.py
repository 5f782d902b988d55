"""Show each allocation and copy that One-Shot Bufferize would emit, with its size and its cause.

A function with many gets just the summary by cause, largest first, unless --all is given.

examples:
  mlir-lens explain model.mlir
  mlir-lens explain --all --options "bufferize-function-boundaries analysis-heuristic=top-down" model.mlir
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from textwrap import wrap

from mlir_lens.cli.files import add_options_argument, for_each_file, settings_from
from mlir_lens.cli.terminal import styled
from mlir_lens.ide.costs.amounts import show_total
from mlir_lens.ide.costs.explanation import CauseGroup, FunctionReport, explain_chunk
from mlir_lens.ide.costs.hints import cost_label
from mlir_lens.ide.costs.records import function_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.text.display import abridged, counted, shortened
from mlir_lens.workspace.document import Document

_WIDTH = 100
_MOST_ANNOTATED = 20
_MOST_CAUSES = 10
_MOST_LINES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--all", action="store_true", help="show every line and cause, however many")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json: one line a file")
    add_options_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    status = 0
    explain = _as_json if arguments.format == "json" else partial(_explain, arguments.all)
    for text, refused in for_each_file(arguments.files, settings_from(arguments), explain):
        print(text)
        status |= refused
    return status


def _as_json(name: str, document: Document) -> tuple[str, bool]:
    return json.dumps({"file": name, "functions": [*function_records(document)]}), False


def _explain(everything: bool, name: str, document: Document) -> tuple[str, bool]:
    lines, request = [], None
    for chunk in document.chunks:
        for report in explain_chunk(document, chunk):
            if request != document.choice(chunk).request:
                request = document.choice(chunk).request
                lines.append(
                    styled(f"{name}: options from {request.description}: {request.text or 'none'}", "dim")
                )
            lines += _function(document, report, everything)
    if request is None:
        lines.append(styled(f"{name}: no tensors, so nothing to bufferize"))
    findings = [found for found in all_diagnostics(document) if found.severity != "hint"]
    lines += [""] * bool(findings)
    for (line, column), severity, message in ((d.span.start, d.severity, d.message) for d in findings):
        lines.append(styled(f"{name}:{line + 1}:{column + 1}: {severity}: {message}", "red"))
    return "\n".join(lines), any(
        found.severity == "error" or found.code == "bufferization-failed" for found in findings
    )


def _function(document: Document, report: FunctionReport, everything: bool) -> Iterator[str]:
    function = report.function
    name = function.name if function.symbol is None else shortened(f"@{function.symbol}")
    yield ""
    yield styled(f"{name} (line {function.line + 1}): {report.headline}", "bold")
    annotated = everything or len(report.entries) <= _MOST_ANNOTATED
    if annotated:
        yield from _annotated_source(document, report)
    if not annotated or sum(len(group.costs) for group in report.copy_causes) > 1:
        yield from _causes("Copies", "copy", report.copy_causes, everything)
    if not annotated:
        yield from _causes("New buffers with no copy", "buffer", report.allocation_causes, everything)
        yield ""
        yield styled("  --all shows each of them beside its line.", "dim")


def _annotated_source(document: Document, report: FunctionReport) -> Iterator[str]:
    for line, entries in groupby(report.entries, lambda entry: entry.cost.transfer.op.line):
        source = document.buffer.lines[line][: 2 * _WIDTH].strip().expandtabs(1)
        yield styled(f"{line + 1:6} | ", "dim") + styled(shortened(source, _WIDTH - 9))
        for cost, reason in entries:
            transfer = cost.transfer
            is_copy = transfer.kind == "copy" and not transfer.folds
            yield styled(f"{'':6} | ", "dim") + styled(
                f"^ {cost_label(cost)}", "yellow" if is_copy else "cyan"
            )
            for part in wrap(abridged(reason.text), _WIDTH - 11) if is_copy or transfer.out_of_place else ():
                yield styled(f"{'':6} |   ", "dim") + styled(part)


def _causes(title: str, noun: str, groups: list[CauseGroup], everything: bool) -> Iterator[str]:
    if groups:
        yield ""
        yield f"  {title} by cause, largest first:"
    shown = groups if everything else groups[:_MOST_CAUSES]
    for root, costs in shown:
        numbers = [*dict.fromkeys(str(cost.transfer.op.line + 1) for cost in costs)]
        places = ", ".join(
            numbers if everything else numbers[:_MOST_LINES] + ["…"] * bool(numbers[_MOST_LINES:])
        )
        yield styled(f"  {show_total(costs):>10}", "yellow") + styled(
            f"  {abridged(root.phrase).removeprefix('that ')}"
        )
        yield styled(f"{'':14}{counted(len(costs), noun)} on line{'s' * bool(numbers[1:])} {places}", "dim")
    if rest := [cost for group in groups[len(shown) :] for cost in group.costs]:
        more = counted(len(groups) - len(shown), "more cause")
        yield styled(f"  {show_total(rest):>10}", "yellow") + f"  {more}, with {counted(len(rest), noun)}"
