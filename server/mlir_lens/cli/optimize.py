"""Print the program with the least copying and memory that can be proved, on memrefs and with deallocs.

It computes the same, bit for bit. The figures before and after go to standard error, with the reason for
each copy that is left and each buffer that is not freed. If the IR is not valid or One-Shot Bufferize would
refuse it, nothing is printed and the exit status is 1.

examples:
  mlir-lens optimize model.mlir > model-memref.mlir
  mlir-lens optimize --arena model.mlir
  mlir-lens optimize --tensors model.mlir | mlir-opt --one-shot-bufferize
"""

import argparse
import gc
import sys

from mlir_lens.cli.bufferize import add_copy_op_argument, report
from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.terminal import write_source
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.refactor.bufferize.files import Remark, obstacle_in
from mlir_lens.refactor.gate import Gate
from mlir_lens.refactor.optimize.program import Report, Request, optimize
from mlir_lens.refactor.optimize.report import changes, remarks
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.edits import rewritten_pieces
from mlir_lens.text.display import printable
from mlir_lens.text.positions import Position


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_options_argument(parser)
    add_copy_op_argument(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--tensors", action="store_true", help="stop before bufferization")
    form.add_argument(
        "--arena",
        action="store_const",
        const="function",
        help="pack each function's buffers of static size into one allocation for each memory space",
    )
    form.add_argument(
        "--arena-from-caller",
        dest="arena",
        action="store_const",
        const="caller",
        help="as --arena, but each function takes its arenas as new last arguments",
    )
    parser.add_argument(
        "--survive-cse",
        action=argparse.BooleanOptionalAction,
        help="with --tensors: make new tensors with bufferization.alloc_tensor, which CSE does not merge "
        "(default: if a RUN line has a CSE before it bufferizes)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.survive_cse is not None and not arguments.tensors:
        raise UsageError("--survive-cse only makes a difference with --tensors")
    # Next to nothing becomes garbage, since the rewriter keeps what it replaces.
    gc.disable()
    document = open_document(arguments.file, settings_from(arguments)._replace(copy_op=arguments.copy_op))
    gate, request = Gate(document), Request(arguments.tensors, arguments.survive_cse, arguments.arena)
    obstacles = [*filter(None, (obstacle_in(document, chunk) for chunk in document.chunks))]
    reports = []
    for chunk in () if obstacles else document.chunks:
        try:
            reports.append(optimize(gate, chunk.module, request))
        except Refusal as refusal:
            obstacles.append(Remark(Position(refusal.op.line, refusal.op.column), refusal.message))
        except Declined as refusal:
            obstacles.append(Remark(Position(chunk.first_line, 0), str(refusal)))
    for obstacle in dict.fromkeys(obstacles):
        report(arguments.file, "error", obstacle)
    if obstacles:
        return 1
    write_source(rewritten_pieces(gate.rewriter))
    sys.stdout.flush()
    for found in reports:
        _tell(arguments.file, found)
    return 0


def _tell(name: str, found: Report) -> None:
    for function, pair in found.figures.items():
        if any(figures.allocations or figures.copies for figures in pair):
            print(
                printable(f"{name}:{function.line + 1}: @{function.symbol}: {changes([pair])}"),
                file=sys.stderr,
            )
    for op, severity, message in remarks(found):
        report(name, severity, Remark(Position(op.line, op.column), message))
