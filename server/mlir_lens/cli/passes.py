"""List what each pass of a dump changed and cost.

DUMP is a log with the output of --mlir-print-ir-after-all or -before-all, or the folder of
--mlir-print-ir-tree-dir. With --opt it is a source file, whose pipeline is run first.

examples:
  mlir-opt model.mlir --cse --canonicalize --mlir-print-ir-after-all 2>&1 | mlir-lens passes -
  mlir-lens passes build.log --diff 3
  mlir-lens passes build.log --blame 1204
  mlir-lens passes model.mlir --opt mlir-opt --pipeline="--linalg-fuse-elementwise-ops --cse"
"""

import argparse
import json
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from mlir_lens.cli.diff import hunks
from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.terminal import styled
from mlir_lens.pipeline.diff.listing import listing
from mlir_lens.pipeline.dumps.blame import lineage, op_at
from mlir_lens.pipeline.dumps.history import Place
from mlir_lens.pipeline.dumps.reading import dumps_in, dumps_in_tree
from mlir_lens.pipeline.dumps.timeline import Entry, Timeline
from mlir_lens.text.display import counted, shortened
from mlir_lens.text.files import UnreadableError

_NAME_WIDTH = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dump", metavar="DUMP")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--all", action="store_true", help="also list the passes that changed nothing")
    view.add_argument("--diff", type=int, metavar="N", help="show what the pass with this number changed")
    view.add_argument("--blame", metavar="[FILE:]LINE", help="name the passes that made and changed this op")
    add_options_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    timeline = _timeline(arguments)
    lines: Iterable[str]
    if arguments.diff is not None:
        lines = _diff(timeline, arguments.diff)
    elif arguments.blame:
        lines = _blame(timeline, arguments.blame)
    elif arguments.format == "json":
        lines = [json.dumps({"passes": [_record(it) for it in timeline.entries()]})]
    else:
        lines = _table(timeline.entries(), arguments.all)
    for line in lines:
        print(line, flush=arguments.diff is None)
    return 0


def _timeline(arguments: argparse.Namespace) -> Timeline:
    name, settings = arguments.dump, settings_from(arguments)
    if name != "-" and Path(name).is_dir():
        try:
            dumps = dumps_in_tree(Path(name))
        except UnreadableError as error:
            raise UsageError(f"{name}: {error}") from None
        like = open_document(str(dumps[0].path if dumps else os.devnull), settings)
    else:
        like = open_document(name, settings)
        dumps = dumps_in(like.buffer.lines)
    if not dumps:
        raise UsageError(
            f"{name}: there is no dump in it; make one with --mlir-print-ir-after-all, or run its passes with --opt"
        )
    return Timeline(dumps, like)


def _record(entry: Entry) -> dict[str, Any]:
    record: dict[str, Any] = {"name": entry.name, "number": entry.index + 1, "line": entry.dump.line + 1}
    if entry.counts:
        record |= entry.counts._asdict()
    if entry.figures:
        record |= entry.figures.record
    optional = {
        "file": entry.dump.path and str(entry.dump.path),
        "symbol": entry.symbol,
        "failed": entry.dump.header.has_failed,
        "note": entry.note,
    }
    return record | {key: value for key, value in optional.items() if value}


def _row(number: object, name: str, cells: Iterable[object]) -> str:
    columns = "".join(f"{cell!s:>{width}}" for cell, width in zip(cells, (7, 9, 9, 13, 8, 13), strict=True))
    return f"{number!s:>4}  {shortened(name, _NAME_WIDTH):{_NAME_WIDTH}}{columns}".rstrip()


def _table(entries: Iterable[Entry], everything: bool) -> Iterator[str]:
    yield styled(_row("", "pass", ["added", "removed", "changed", "allocations", "copies", "peak"]), "bold")
    for is_folded, run_of_entries in groupby(entries, lambda entry: entry.is_unchanged and not everything):
        if is_folded:
            names = [entry.name for entry in run_of_entries]
            listed = shortened(", ".join(dict.fromkeys(names)), 70)
            yield styled(f"      no change in {counted(len(names), 'run')}: {listed}", "dim")
            continue
        for entry in run_of_entries:
            figures, has_failed = entry.figures, entry.dump.header.has_failed
            costs = [f"{figures.allocations:,}", f"{figures.copies:,}", figures.peak] if figures else [""] * 3
            counts = [f"{count:,}" for count in entry.counts] if entry.counts else [""] * 3
            name = " ".join(filter(None, [entry.name, entry.symbol, "FAILED" * has_failed]))
            adds_copies = figures and entry.earlier and figures.copies > entry.earlier.copies
            style = "red" if has_failed else "yellow" if adds_copies else ""
            yield styled(_row(entry.index + 1, name, [*counts, *costs]), style)
            if entry.note:
                yield styled(f"      {entry.note}", "dim")


def _diff(timeline: Timeline, number: int) -> Iterator[str]:
    if not 1 <= number <= len(timeline.steps):
        raise UsageError(f"--diff {number}: the passes are numbered from 1 to {len(timeline.steps)}")
    step = timeline.steps[number - 1]
    if (changes := timeline.changes(step)) is None:
        raise UsageError(f"--diff {number}: {timeline.why_not_compared(step)}")
    yield styled(f"{timeline.name(step)}: {changes.counts}", "bold")
    yield from hunks(listing(changes))


def _blame(timeline: Timeline, where: str) -> Iterator[str]:
    file, _, number = where.rpartition(":")
    dumps, place = timeline.history.dumps, None
    if number.isdecimal():
        place = timeline.history.place_at(Path(file) if file else None, int(number[:12]) - 1)
    if not (place := place and op_at(timeline, place)):
        raise UsageError(f"--blame {where}: there is no op on that line")

    def shown(title: str, at: Place) -> str:
        dump = dumps[at.dump]
        line = f"{dump.path}:" * bool(dump.path) + str(dump.line + at.row + 2)
        text = shortened(dump.lines[at.row].strip(), 200)
        return "\n".join([styled(f"{title} (line {line})", "bold"), styled(f"    {text}")])

    first: Place | None = place
    for hop in lineage(timeline, place):
        first = hop.before
        if hop.after and (hop.has_changed or not first):
            verb = "changed" if first else "made"
            yield shown(
                f"{verb} by {timeline.name(hop.step)}, pass {timeline.steps.index(hop.step) + 1}", hop.after
            )
    if first:
        yield shown("already in the first dump that shows its function", first)
