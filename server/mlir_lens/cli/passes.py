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
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from mlir_lens.cli.diff import hunks
from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.following import Opt, add_opt_arguments, opt_from, report_failure
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.output import reader_has_left
from mlir_lens.cli.terminal import styled
from mlir_lens.pipeline.diff.listing import listing
from mlir_lens.pipeline.dumps.blame import lineage, op_at
from mlir_lens.pipeline.dumps.history import DumpRow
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
    add_opt_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    opt, status = opt_from(arguments), 0
    if opt and arguments.blame:
        raise UsageError("--blame takes a line of a log, so it cannot go with --opt")
    if opt:
        timelines, status = _of_source(arguments, opt)
    else:
        timelines = [_of_log(arguments)]
    # The chunks of a split file are numbered on from each other.
    starts = accumulate((len(timeline.steps) for timeline in timelines), initial=0)
    entries = (
        entry._replace(step=start + entry.step)
        for timeline, start in zip(timelines, starts, strict=False)
        for entry in timeline.entries()
    )
    lines: Iterable[str]
    if arguments.diff is not None:
        lines = _diff(timelines, arguments.diff)
    elif arguments.blame:
        lines = _blame(timelines[0], arguments.blame)
    elif arguments.format == "json":
        lines = [json.dumps({"passes": [_record(entry, has_log=not opt) for entry in entries]})]
    else:
        lines = _table(entries, arguments.all)
    for line in lines:
        print(line, flush=arguments.diff is None)
        if reader_has_left():
            break
    return status


def _of_source(arguments: argparse.Namespace, opt: Opt) -> tuple[list[Timeline], int]:
    from mlir_lens.pipeline.following.causes import Trace
    from mlir_lens.pipeline.following.runs import Run

    name, timelines, status = arguments.dump, [], 0
    document = open_document(name, settings_from(arguments))
    with opt.running(name) as tool:
        if (plan := opt.plan(document)) is None:
            raise UsageError(f"{name}: no RUN line names passes for it; give them with --pipeline")
        run = Run(document, plan)
        for chunk in run.chunks:
            dumped = run.dumped(tool, chunk, to_the_end=True)
            timelines.append(Trace(run, chunk, dumped).timeline)
            if dumped.passes.status:
                status = 1
                report_failure(name, run, chunk, dumped.passes)
    return timelines, status


def _of_log(arguments: argparse.Namespace) -> Timeline:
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
            f"{name}: it has no dump; make one with --mlir-print-ir-after-all, or run its passes with --opt"
        )
    return Timeline(dumps, like)


def _record(entry: Entry, has_log: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"name": entry.name, "number": entry.step + 1}
    if has_log:
        record["line"] = entry.dump.line + 1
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
            costs = [*figures.shown.values()] if figures else [""] * 3
            counts = [f"{count:,}" for count in entry.counts] if entry.counts else [""] * 3
            name = " ".join(filter(None, [entry.name, entry.symbol, "FAILED" * has_failed]))
            adds_copies = figures and entry.earlier and figures.copies > entry.earlier.copies
            style = "red" if has_failed else "yellow" if adds_copies else ""
            yield styled(_row(entry.step + 1, name, [*counts, *costs]), style)
            if entry.note:
                yield styled(f"      {entry.note}", "dim")


def _diff(timelines: list[Timeline], number: int) -> Iterator[str]:
    steps = [(timeline, step) for timeline in timelines for step in timeline.steps]
    if not 1 <= number <= len(steps):
        raise UsageError(f"--diff {number}: the passes are numbered from 1 to {len(steps)}")
    timeline, step = steps[number - 1]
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

    def shown(title: str, at: DumpRow) -> str:
        dump = dumps[at.dump]
        line = f"{dump.path}:" * bool(dump.path) + str(dump.line + at.row + 2)
        text = shortened(dump.lines[at.row].strip(), 200)
        return "\n".join([styled(f"{title} (line {line})", "bold"), styled(f"    {text}")])

    first: DumpRow | None = place
    for hop in lineage(timeline, place):
        first = hop.before
        if hop.after and (hop.has_changed or not first):
            verb = "changed" if first else "made"
            yield shown(
                f"{verb} by {timeline.name(hop.step)}, pass {timeline.steps.index(hop.step) + 1}", hop.after
            )
    if first:
        yield shown("already in the first dump that shows its function", first)
