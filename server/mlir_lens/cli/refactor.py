"""Apply a code action wherever it is safe, and print the change as a diff.

Where it is not safe, the reason goes to standard error. If that leaves the file, or a function named by
--function, with nothing to change, nothing is printed or written and the exit status is 1.

examples:
  mlir-lens refactor outParams model.mlir
  mlir-lens refactor outParams --function forward --variant attribute --write model.mlir
"""

import argparse
import codecs
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.cli.files import add_options_argument, open_document, settings_from, write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.terminal import styled, write_source
from mlir_lens.ide.lit.sections import has_checks
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.refactor.batch import Batch, Outcome, callees_first
from mlir_lens.refactor.catalog import REFACTORINGS, kind_named
from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite.edits import text_edits
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.edits import TextEdit, edited_pieces
from mlir_lens.text.positions import Position, Span
from mlir_lens.text.unified_diff import unified_diff
from mlir_lens.workspace.document import Document

_KINDS = ", ".join(kind.rpartition(".")[2] for kind in REFACTORINGS)
_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_LONGEST_LINE_SHOWN = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", help=f"a code-action kind, or its last part: {_KINDS}")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--function",
        action="append",
        default=[],
        metavar="NAME",
        help="only in this function (may be repeated)",
    )
    parser.add_argument("--line", type=int, help="only at the ops that start on this line")
    parser.add_argument("--variant", default="", help="a variant that docs/refactorings.md names")
    parser.add_argument(
        "--copy-op", choices=["memref.copy", "linalg.copy"], help="the op that copies a buffer"
    )
    parser.add_argument("--write", action="store_true", help="replace the file instead of printing a diff")
    add_options_argument(parser)


def _targets(document: Document, names: Sequence[str]) -> tuple[list[Operation], dict[str, list[Operation]]]:
    """The ops to try in turn, and the functions with each of the names."""
    units = [unit for chunk in document.chunks for unit in units_of(chunk.root)]
    named = {name: [unit for unit in units if unit.symbol == name.removeprefix("@")] for name in names}
    for name in (name for name, found in named.items() if not found):
        raise UsageError(f"there is no function @{printable(name.removeprefix('@'))}")
    if names:
        modules, units = [], [unit for found in named.values() for unit in found]
    else:
        modules = [op for chunk in document.chunks for op in chunk.statements if op.has("SymbolTable")]
    functions = {name.removeprefix("@"): found for name, found in named.items()}
    return [*modules, *walk(callees_first(units))], functions


def _untouched(outcomes: Sequence[Outcome], functions: dict[str, list[Operation]]) -> list[str]:
    """The places that were asked for, and in which nothing changed."""
    done = {unit_of(outcome.op) for outcome in outcomes if not outcome.reason}
    if not functions:
        return [] if done else ["this file"]
    return [f"@{name}" for name, found in functions.items() if done.isdisjoint(found)]


def _apply(gate: Gate, ops: Sequence[Operation], kind: str, variant: str) -> list[tuple[Position, Outcome]]:
    """Each outcome with the place of its op."""
    ops = Batch(gate, kind).candidates(ops)
    places = {op: name_span(op).start for op in ops}
    if not sys.stderr.isatty():
        return [(places[it.op], it) for it in Batch(gate, kind, variant).run(ops)]
    from tqdm import tqdm

    waiting = set(ops)
    with tqdm(total=len(ops), unit="op", leave=False, delay=0.5) as bar:

        def advance(op: Operation) -> None:
            bar.update(op in waiting)
            waiting.discard(op)

        return [(places[it.op], it) for it in Batch(gate, kind, variant, advance).run(ops)]


def _print_diff(diff: Iterator[str]) -> None:
    if not sys.stdout.isatty():
        write_source(diff)
        return
    for line in (line for entry in diff for line in entry.removesuffix("\n").split("\n")):
        shown = shortened(line.removesuffix("\r"), _LONGEST_LINE_SHOWN).expandtabs()
        print(styled(shown, _STYLES.get(line[:1], "")))


def _replace(path: Path, old: list[str], new: list[str]) -> None:
    with path.open("rb") as file:
        if any(file.read(len(line)) != line for line in map(str.encode, old)) or file.read(1):
            raise UsageError(f"{path}: the file changed while it was being refactored")
    write_output(path, map(str.encode, new))


def _with_mark(document: Document, edits: list[TextEdit]) -> tuple[TextBuffer, list[TextEdit]]:
    """For the text with the byte order mark that the file starts with, if it has one."""
    path, lines = document.path, document.buffer.lines
    if path and path.is_file():
        with path.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
                shifted = [
                    Span(*(Position(row, column + (not row)) for row, column in it.span)) for it in edits
                ]
                return TextBuffer(["\ufeff" + lines[0], *lines[1:]]), [
                    *map(TextEdit, shifted, (it.text for it in edits))
                ]
    return document.buffer, edits


def run(arguments: argparse.Namespace) -> int:
    name = arguments.file
    try:
        kind = kind_named(arguments.kind)
    except ValueError as error:
        raise UsageError(f"{error}; there are {_KINDS}") from None
    if arguments.write and name == "-":
        raise UsageError("--write needs a file, not standard input")
    document = open_document(name, settings_from(arguments)._replace(copy_op=arguments.copy_op))
    for request, message in (it for chunk in document.chunks for it in document.choice(chunk).rejected):
        raise UsageError(f"{name}: in {request.description}, {message}; correct it, or give --options")
    ops, functions = _targets(document, arguments.function)
    ops = [op for op in ops if arguments.line in (None, op.line + 1)]
    checked = {chunk for chunk in document.chunks if has_checks(document, chunk.root)}
    in_checked = {op for op in ops if checked and chunk_of(op) in checked}
    gate = Gate(document)
    placed = sorted(_apply(gate, ops, kind, arguments.variant), key=lambda pair: pair[0])
    notes = [f":{at.line + 1}:{at.column + 1}: {it.title}: {it.reason}" for at, it in placed if it.reason]
    outcomes = [outcome for _, outcome in placed]
    action = f"{kind} in the variant {arguments.variant!r}" if arguments.variant else kind
    untouched = _untouched(outcomes, functions)
    for note in notes + [f": {action} changes nothing in {place}" for place in untouched]:
        print(printable(name + note), file=sys.stderr)
    if untouched:
        return 1
    if any(outcome.op in in_checked for outcome in outcomes if not outcome.reason):
        print(printable(f"{name}: this may outdate the CHECK lines of what it changes"), file=sys.stderr)
    try:
        before, edits = _with_mark(document, text_edits(gate.rewriter))
        if arguments.write:
            _replace(Path(name), before.lines, edited_pieces(before, edits))
            return 0
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from None
    _print_diff(unified_diff(name, before, edits))
    return 0
