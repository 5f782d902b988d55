"""Parses the command line and hands over to one command's module."""

import argparse
import os
import signal
import sys
from importlib import import_module

from mlir_lens import __version__
from mlir_lens.cli.output import OutputError, guard_output
from mlir_lens.runtime import on_deep_stack, tune_interpreter
from mlir_lens.text.display import printable

# Each module has `add_arguments(parser)` and `run(arguments) -> exit status`, and is imported only if called.
_COMMANDS = {
    "serve": "run the language server on standard input and output",
    "explain": "show each allocation and copy, with its size and its cause",
    "analyze": "print every fact about each op as JSON",
    "check": "print errors, warnings and hints for files and folders",
    "bufferize": "print the file with memrefs in place of tensors",
    "optimize": "print the memref program with the least copying and memory, and its deallocs",
    "refactor": "apply a code action in batch: print a diff, or edit the file",
    "passes": "list what each pass of a dump changed and cost",
    "diff": "show the ops and costs that differ between two files, whatever the values are called",
    "transform": "print the payload after a transform script, or after one of its steps",
    "picture": "draw a function's buffers and its peak memory as SVG or HTML",
    "dialect": "teach mlir-lens your own dialects: init, import, coverage",
}
_EXAMPLES = """\
examples:
  mlir-lens explain model.mlir
  mlir-lens analyze --format json --options "bufferize-function-boundaries" model.mlir

A file named - is standard input. The exit status is 0, or 1 for findings or a refusal, or 2 for a
bad call or a file that cannot be read or written."""


class UsageError(Exception):
    """A bad call or an unreadable file. Each argument is one line."""


def _parser(called: str | None) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    description = "Buffer types, memory effects, copies and refactorings for MLIR, with no LLVM installed."
    parser = argparse.ArgumentParser(
        "mlir-lens", description=description, epilog=_EXAMPLES, formatter_class=layout
    )
    parser.add_argument("--version", action="version", version=f"mlir-lens {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=layout)
        if name == called:
            module = import_module(f"mlir_lens.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main() -> None:
    tune_interpreter()
    called = sys.argv[1] if sys.argv[1:] else None
    arguments = _parser(called).parse_args()
    if called != "serve":
        guard_output()
    # The terminal's encoding may lack a character of the file's, or of ours.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: _exit(128 + number))
    try:
        status = on_deep_stack(lambda: _run(arguments))
    except (UsageError, OutputError) as error:
        for message in error.args:
            print(f"mlir-lens: {printable(str(message))}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 0
    _exit(status)


def _run(arguments: argparse.Namespace) -> int:
    try:
        status: int = arguments.run(arguments)
    finally:
        # The server closes its output when it stops.
        if not sys.stdout.closed:
            sys.stdout.flush()
    return status


def _exit(status: int) -> None:
    """The command may still be at work on its own thread."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if writing := sys.modules.get("mlir_lens.text.writing"):
        writing.finish_writing()
    if programs := sys.modules.get("mlir_lens.programs"):
        programs.end_programs()
    if workers := sys.modules.get("mlir_lens.cli.workers"):
        workers.end_workers()
    # Freeing a large tree object by object would take longer than building it did.
    os._exit(status)
