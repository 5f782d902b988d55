"""Turn a dialect's ODS into a table that gives its ops syntax, effects, completion and descriptions.

This needs llvm-tblgen. Whoever has the table does not, so it can be committed.

example:
  mlir-lens dialect import include/Toy/ToyOps.td -I include -o toy.mlir-lens.json
"""

import argparse
import json
import sys
from pathlib import Path

from mlir_lens.cli.files import write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.dialects.table import Table, TableError, define
from mlir_lens.dialects.user.tablegen import import_dialect
from mlir_lens.workspace.project import PROJECT_FILE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["import"])
    parser.add_argument("source", type=Path, metavar="OPS.td")
    parser.add_argument(
        "-I",
        dest="includes",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder to search for included files, before the one installed with llvm-tblgen",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="where the table goes, or - (default: OPS.mlir-lens.json)"
    )
    parser.add_argument(
        "--tblgen", metavar="PROGRAM", help="the llvm-tblgen to run (default: the one on PATH)"
    )


def _report(table: Table, output: str) -> str:
    lines = [f"Wrote {len(table.names)} op{'s' * (len(table.names) != 1)} to {output}."]
    if loose := [name for name in table.names if define(name, table.entry(name), {}).format is None]:
        lines.append(f"With no declarative syntax, so understood only in generic form: {', '.join(loose)}.")
    setting = f"[dialects]\ntables = [{json.dumps(Path(output).as_posix(), ensure_ascii=False)}]"
    return "\n".join(
        [*lines, f"To use the table, name it in {PROJECT_FILE}, relative to that file:\n", setting]
    )


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output or f"{arguments.source.stem}.mlir-lens.json"
    try:
        text, sources = import_dialect(arguments.source, arguments.includes, arguments.tblgen)
        if output == "-":
            sys.stdout.write(text)
        else:
            write_output(Path(output), [text.encode()], sources)
            print(_report(Table(text), output))
    except TableError as error:
        raise UsageError(f"{arguments.source}: {error}") from None
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from None
    return 0
