"""Show the ops and costs that differ between two files, whatever their values, blocks and aliases are called.

The lines of OLD are shown in the names of NEW. It also takes the arguments that git gives a diff driver.

examples:
  mlir-lens diff before.mlir after.mlir
  git config diff.mlir.command "mlir-lens diff --"; echo "*.mlir diff=mlir" >> .gitattributes
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from typing import Any

from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.terminal import styled
from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.diff.files import CostChange, FileDiff
from mlir_lens.pipeline.diff.listing import Line
from mlir_lens.pipeline.totals import Totals
from mlir_lens.syntax.dump_headers import unreadable_form
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.display import shortened

_CONTEXT = 2
_STYLES = {"-": "red", "+": "green", " ": ""}
# Git gives the path, then a file, a hash and a mode for each side, and two more for a renamed file.
_FROM_GIT = (7, 9)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] OLD NEW"
    parser.add_argument("files", nargs="+", metavar="OLD NEW")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument("--exit-code", action="store_true", help="end with status 1 if an op differs")
    parser.add_argument("--no-costs", action="store_true", help="compare only the ops, which is quicker")
    add_options_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    names, settings = arguments.files, settings_from(arguments)
    if len(names) == 2:
        titles, (old, new) = names, (open_document(name, settings) for name in names)
    elif len(names) in _FROM_GIT:
        titles = f"a/{names[0]}", f"b/{names[7] if names[7:] else names[0]}"
        new = open_document(names[4], settings)
        # Git's copy of the old side stands outside the project.
        old = new.with_text(open_document(names[1], settings).buffer.lines)
    else:
        raise UsageError("diff takes two files, OLD and NEW")
    for title, document in zip(titles, (old, new), strict=True):
        if cause := unreadable_form(document.chunks[-1].lines):
            raise UsageError(f"{title} {cause}")
    difference = FileDiff(old, new)
    costs = () if arguments.no_costs else difference.cost_changes()
    if arguments.format == "json":
        print(json.dumps(_record(difference, costs)))
    else:
        print(styled(f"--- {titles[0]}", "bold"), styled(f"+++ {titles[1]}", "bold"), sep="\n")
        print(*hunks(difference.lines()), styled(f"ops: {difference.counts}", "bold"), sep="\n", flush=True)
        for function, was, now in costs:
            change = now.since(was) if was and now else "its costs cannot be compared, since it has errors"
            print(styled(f"{shortened(function)}: {change}", "yellow"))
    return int(arguments.exit_code and any(difference.counts))


def hunks(lines: Iterable[Line]) -> Iterator[str]:
    listed = [*lines]
    lit = (number for number, line in enumerate(listed) if line.sign != " ")
    near = {n for number in lit for n in range(max(number - _CONTEXT, 0), number + _CONTEXT + 1)}
    for number in sorted(near):
        if number < len(listed):
            sign, row, text = listed[number]
            if number - 1 not in near:
                yield styled(f"@@ {'old ' * (sign == '-')}line {row + 1} @@", "cyan")
            yield styled(sign + shortened(text.expandtabs(2), LONG_LINE), _STYLES[sign])


def _record(difference: FileDiff, changes: Iterable[CostChange]) -> dict[str, Any]:
    def entry(change: str, old: Operation | None, new: Operation | None) -> dict[str, Any]:
        lines = {f"{side}_line": op.line + 1 for side, op in (("old", old), ("new", new)) if op}
        return {"change": change, "name": next(op.name for op in (new, old) if op)} | lines

    def figures(known: Totals | None) -> dict[str, Any] | None:
        return known and known.record

    ops = []
    for part in difference.parts:
        ops += [entry("removed", op, None) for op in part.removed]
        ops += [entry("added", None, op) for op in part.added]
        ops += [entry("changed", part.partner(op), op) | {"moved": op in part.moved} for op in part.changed]
    costs = [{"name": it.function, "old": figures(it.old), "new": figures(it.new)} for it in changes]
    return difference.counts._asdict() | {"ops": ops, "functions": costs}
