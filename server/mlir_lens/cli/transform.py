"""Print the payload after a transform script, or after one of its steps. It changes no file.

With --opt the script may have any ops, and each allocation and copy is noted beside its line. Without it,
mlir-lens runs the script itself, which it can for the bufferization ops.

examples:
  mlir-lens transform schedule.mlir --opt mlir-opt
  mlir-lens transform schedule.mlir --opt mlir-opt --after 16
"""

import argparse
import sys

from mlir_lens.cli.files import add_options_argument, open_document, settings_from
from mlir_lens.cli.following import Opt, add_opt_arguments, opt_from, report_failure
from mlir_lens.cli.main import UsageError
from mlir_lens.cli.terminal import write_source
from mlir_lens.ide.pipeline.previews import annotated
from mlir_lens.pipeline.following.followed import Followed
from mlir_lens.pipeline.following.preview import Preview, script_plan, step_at
from mlir_lens.refactor.transform.running import transformed
from mlir_lens.refactor.transform.sequences import is_entry_point, sequences_in
from mlir_lens.rewrite.declined import Declined
from mlir_lens.text.display import printable
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--after", type=int, metavar="LINE", help="stop after the transform op on this line")
    add_options_argument(parser)
    add_opt_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    name, opt = arguments.file, opt_from(arguments)
    document = open_document(name, settings_from(arguments))
    if arguments.after is not None:
        if not opt:
            raise UsageError("--after needs --opt, the program that is to run the script")
        return _with_tool(name, document, opt, [_step_on(name, document, arguments.after - 1)], to_step=True)
    scripts = [[*filter(is_entry_point, sequences_in(chunk))] for chunk in document.chunks]
    starts = [sequences[0].span.start for sequences in scripts if sequences]
    if opt:
        # A library or an option of the interpreter can supply the entry point.
        return _with_tool(name, document, opt, starts or [Position(0, 0)], to_step=False)
    try:
        # From the last, since a script moves the lines after it.
        for start in reversed(starts or [Position(0, 0)]):
            document = document.with_text(transformed(document, start).lines)
    except Declined as refusal:
        print(printable(f"{name}: {refusal} With --opt, your mlir-opt runs the script."), file=sys.stderr)
        return 1
    write_source(document.buffer.lines)
    return 0


def _step_on(name: str, document: Document, line: int) -> Position:
    position = Position(line, 0)
    if not 0 <= line < len(document.buffer.lines) or step_at(document, position) is None:
        raise UsageError(f"{name}: line {line + 1} is no step of a transform sequence")
    return position


def _with_tool(name: str, document: Document, opt: Opt, starts: list[Position], to_step: bool) -> int:
    status = 0
    with opt.running(name) as tool:
        is_chosen = opt.flags is not None or opt.run_line is not None
        plan = (opt.plan(document) if is_chosen else None) or script_plan(document)
        for number, start in enumerate(starts):
            preview = Preview(document, plan, start, to_step)
            [chunk] = preview.chunks
            ran = preview.before_bufferization(tool, chunk)
            if ran.status:
                status = 1
                report_failure(name, preview, chunk, ran)
            else:
                write_source(["// -----\n"] * bool(number) + annotated(Followed(preview, {chunk: ran})))
    return status
