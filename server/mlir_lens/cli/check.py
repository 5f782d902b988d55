"""Print the editor's diagnostics, for files and for the .mlir, .ttir and .ttgir files in folders.

The exit status is 1 if there is an error or a warning.

examples:
  mlir-lens check model.mlir tests/
  mlir-lens check --severity warning --disable bufferization-failed tests/
  mlir-lens check --max-copies 0 --max-peak 16MiB model.mlir
  mlir-lens check --format sarif . > findings.sarif
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, get_args

from mlir_lens.cli.files import add_options_argument, files_in, for_each_file, settings_from
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.output import reader_has_left
from mlir_lens.cli.sarif import sarif_log
from mlir_lens.cli.terminal import styled
from mlir_lens.ide.facts import Record, diagnostic_record
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.findings.diagnostic import Diagnostic, Severity
from mlir_lens.text.display import counted
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.rules import unknown_rules
from mlir_lens.workspace.settings import parse_count, parse_size

_SEVERITIES = get_args(Severity)
_FAILING: tuple[Severity, ...] = ("error", "warning")
_LIMITS = {
    "--max-copies": (parse_count, "N", "makes more copies"),
    "--max-copied-bytes": (parse_size, "SIZE", "copies more than this, such as 4096 or 64KiB"),
    "--max-peak": (parse_size, "SIZE", "holds more memory at once"),
}
_STYLES = {"error": "red", "warning": "yellow", "information": "blue", "hint": "cyan"}


class _Checked(NamedTuple):
    name: str
    diagnostics: list[Diagnostic]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument(
        "--format", choices=["text", "json", "sarif"], default="text", help="json is one line for each file"
    )
    parser.add_argument(
        "--severity", choices=_SEVERITIES, default="hint", help="leave out what is less severe than this"
    )
    parser.add_argument(
        "--disable", action="append", default=[], metavar="CODE", help="turn off a rule (may be repeated)"
    )
    for flag, (parse, metavar, what) in _LIMITS.items():
        parser.add_argument(
            flag, type=partial(_limit, parse), metavar=metavar, help=f"fail if a function {what}"
        )
    add_options_argument(parser)


def _limit(parse: Callable[[str], int], text: str) -> int:
    try:
        return parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)._replace(
        disabled_rules=tuple(arguments.disable),
        max_copies=arguments.max_copies,
        max_copied_bytes=arguments.max_copied_bytes,
        max_peak=arguments.max_peak,
    )
    shown = _SEVERITIES[: _SEVERITIES.index(arguments.severity) + 1]
    if problems := unknown_rules(arguments.disable):
        raise UsageError(*(f"--disable: {problem}" for problem in problems))
    names = files_in(arguments.paths)
    checked: list[_Checked] = []
    try:
        for name, found in for_each_file(names, settings, _check, tolerant="warning" in shown):
            checked.append(_Checked(name, [it for it in found if it.severity in shown]))
            if arguments.format == "text":
                sys.stdout.writelines(f"{line}\n" for line in _text_lines(checked[-1]))
            elif arguments.format == "json":
                print(json.dumps({"file": name, "diagnostics": [*map(_record, checked[-1].diagnostics)]}))
            if reader_has_left() and any(it.severity in _FAILING for it in checked[-1].diagnostics):
                break
    finally:
        # A file that cannot be read does not cost the findings in the others.
        if arguments.format == "sarif":
            print(json.dumps(sarif_log(checked), indent=2))
    counts = Counter(found.severity for _, diagnostics in checked for found in diagnostics)
    if arguments.format == "text" and sys.stderr.isatty():
        totals = f"{counted(counts['error'], 'error')} and {counted(counts['warning'], 'warning')}"
        print(f"{totals} in {counted(len(checked), 'file')}", file=sys.stderr)
    return int(any(counts[severity] for severity in _FAILING))


def _check(name: str, document: Document) -> _Checked:
    return _Checked(name, all_diagnostics(document))


def _text_lines(checked: _Checked) -> Iterator[str]:
    for span, severity, code, message, _ in checked.diagnostics:
        place = styled(f"{checked.name}:{span.start.line + 1}:{span.start.column + 1}:", "bold")
        parts = place, styled(f"{severity}:", _STYLES[severity]), styled(message), styled(f"[{code}]", "dim")
        yield " ".join(parts)


def _extent(span: Span) -> Record:
    numbers: Sequence[int] = (*span.start, *span.end)
    return {key: n + 1 for key, n in zip(("line", "column", "end_line", "end_column"), numbers, strict=True)}


def _record(found: Diagnostic) -> Record:
    related = [_extent(span) | {"message": message} for span, message in found.related]
    return _extent(found.span) | diagnostic_record(found) | {"related": related}
