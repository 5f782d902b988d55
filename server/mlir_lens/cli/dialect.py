"""Teach mlir-lens a project's own dialects. Reading .td files needs llvm-tblgen.

examples:
  mlir-lens dialect init .
  mlir-lens dialect coverage test/
  mlir-lens dialect import include/Toy/ToyOps.td -I include -o toy.mlir-lens.json
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from mlir_lens.cli.files import files_in, for_each_file, write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.dialects.table import Table, TableError, define
from mlir_lens.dialects.user.tablegen import find_tblgen, import_dialect
from mlir_lens.ide.dialect_coverage import Coverage, coverage_of
from mlir_lens.text.display import counted, printable
from mlir_lens.workspace.project import PROJECT_FILE
from mlir_lens.workspace.project_setup import set_up_dialects
from mlir_lens.workspace.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=summary, description=summary)
        action.add_argument(
            "--tblgen",
            metavar="PROGRAM",
            default="",
            help="the llvm-tblgen to run (default: the newest on PATH)",
        )
        return action

    init = add("init", f"find the .td files in a project, and name them in its {PROJECT_FILE}")
    init.add_argument("folder", type=Path, metavar="DIR", nargs="?", default=Path())
    init.set_defaults(act=_init)

    coverage = add("coverage", "rank the ops that are not understood, each with a declaration to start from")
    coverage.add_argument("paths", nargs="+", metavar="PATH")
    coverage.add_argument(
        "--top", type=int, default=10, metavar="N", help="how many ops to list (default: 10)"
    )
    coverage.add_argument("--format", choices=["text", "json"], default="text")
    coverage.set_defaults(act=_coverage)

    table = add("import", "make a table of a dialect, which can be committed and needs no llvm-tblgen")
    table.add_argument("source", type=Path, metavar="OPS.td")
    table.add_argument(
        "-I",
        dest="includes",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder to search for included files, before the one installed with llvm-tblgen",
    )
    table.add_argument(
        "-o", "--output", metavar="FILE", help="where the table goes, or - (default: OPS.mlir-lens.json)"
    )
    table.set_defaults(act=_import)


def run(arguments: argparse.Namespace) -> int:
    try:
        arguments.act(arguments)
    except TableError as error:
        raise UsageError(f"{vars(arguments).get('source') or arguments.folder}: {error}") from None
    except OSError as error:
        raise UsageError(f"{error.filename or PROJECT_FILE}: {error.strerror}") from None
    return 0


def _init(arguments: argparse.Namespace) -> None:
    summary, *skipped = set_up_dialects(arguments.folder, arguments.tblgen)
    for line in skipped:
        print(f"mlir-lens: {printable(line)}", file=sys.stderr)
    print(printable(summary))
    print("`mlir-lens dialect coverage FOLDER` tells which ops of your tests are still not understood.")


def _coverage(arguments: argparse.Namespace) -> None:
    total = Coverage()
    for found in for_each_file(files_in(arguments.paths), Settings(tblgen=arguments.tblgen), coverage_of):
        total.add(found)
    understood, loose = total.understood.total(), total.loose.total()
    unknown = (total.loose + total.foreign).most_common(max(arguments.top, 0))
    if arguments.format == "json":
        ops = [{"name": name, "count": n, "declaration": total.declarations[name]} for name, n in unknown]
        counts = {"understood": understood, "loose": loose, "foreign": total.foreign.total()}
        print(json.dumps(counts | {"unknown": ops}))
        return
    if own := understood + loose:
        print(f"# Understood: {understood:,} of the project's {counted(own, 'op')} ({understood / own:.1%})")
    if total.foreign:
        dialects = Counter(name.partition(".")[0] for name in total.foreign.elements())
        listed = printable(", ".join(name for name, _ in dialects.most_common(8))) + ", …" * (
            len(dialects) > 8
        )
        print(f"# Of dialects that are not imported: {counted(dialects.total(), 'op')} ({listed})")
    if not own and not total.foreign:
        print("# All ops are MLIR's own.")
    for name, count in unknown:
        print(f"\n# Not understood {counted(count, 'time')}, as in\n{total.declarations[name]}")


def _import(arguments: argparse.Namespace) -> None:
    output = arguments.output or f"{arguments.source.stem}.mlir-lens.json"
    if not arguments.source.is_file():
        raise TableError("there is no such file")
    program = find_tblgen(arguments.tblgen)
    text, sources = import_dialect(arguments.source, arguments.includes, program, Path(output).parent)
    if output == "-":
        sys.stdout.write(text)
        return
    write_output(Path(output), [text.encode()], sources)
    table = Table(text)
    print(f"Wrote {counted(len(table.names), 'op')} to {output}.")
    if guessed := [name for name in table.names if define(name, table.entry(name), {}).format is None]:
        print(f"With syntax in C++, so read by convention: {', '.join(guessed)}.")
    print(f"To use the table, name it in {PROJECT_FILE}, relative to that file:\n")
    print(f"[dialects]\ntables = [{json.dumps(Path(output).as_posix(), ensure_ascii=False)}]")
