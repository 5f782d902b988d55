"""Print the file with memrefs in place of tensors, as One-Shot Bufferize would make it.

Names, comments and order are kept. If the IR is not valid or the pass would refuse it, the cause goes
to standard error, nothing is printed, and the exit status is 1.

With --dealloc each buffer is also freed, as early as is safe, and late deallocs move up. That works on
memref code too. A buffer that cannot be freed safely is named on standard error.

examples:
  mlir-lens bufferize --dealloc model.mlir
  mlir-lens bufferize --options "bufferize-function-boundaries" --copy-op linalg.copy model.mlir
"""

import argparse
import sys
from typing import get_args

from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.terminal import write_source
from mlir_lens.passes.dealloc import insert_deallocs
from mlir_lens.refactor.bufferize.files import Remark, bufferize_chunk
from mlir_lens.rewrite.edits import rewritten_pieces
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import printable
from mlir_lens.text.positions import Position
from mlir_lens.workspace.settings import CopyOp


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_options_argument(parser)
    parser.add_argument("--dealloc", action="store_true", help="free each buffer after its last use")
    add_copy_op_argument(parser)


def add_copy_op_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--copy-op",
        choices=get_args(CopyOp),
        help="the op that copies a buffer (default: that of mlir-lens.toml, else memref.copy)",
    )


def report(name: str, severity: str, remark: Remark) -> None:
    (line, column), message, _ = remark
    print(printable(f"{name}:{line + 1}:{column + 1}: {severity}: {message}"), file=sys.stderr)


def run(arguments: argparse.Namespace) -> int:
    document = open_document(arguments.file, settings_from(arguments)._replace(copy_op=arguments.copy_op))
    rewriter = Rewriter(document.buffer, document.rewritten)
    outcomes = [bufferize_chunk(rewriter, document, chunk) for chunk in document.chunks]
    obstacles = dict.fromkeys(outcome.obstacle for outcome in outcomes if outcome.obstacle)
    for obstacle in obstacles:
        report(arguments.file, "error", obstacle)
    if obstacles:
        return 1
    for note in (note for outcome in outcomes for note in outcome.notes):
        report(arguments.file, "note", note)
    for chunk in document.chunks if arguments.dealloc else ():
        for value, reason in insert_deallocs(rewriter, chunk.module):
            remark = Remark(Position(value.op.line, value.op.column), f"{value.name} is not freed: {reason}")
            report(arguments.file, "warning", remark)
    write_source(rewritten_pieces(rewriter))
    return 0
