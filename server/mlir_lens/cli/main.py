"""Parses the command line and hands over to one command's module."""

import argparse
import os
import sys
from importlib import import_module

from mlir_lens import __version__
from mlir_lens.runtime import on_deep_stack, tune_interpreter
from mlir_lens.text.display import printable

# Each module has `add_arguments(parser)` and `run(arguments) -> exit status`, and is imported only if called.
_COMMANDS = {
    "serve": "run the language server on standard input and output",
    "explain": "show each allocation and copy, with its size and its cause",
    "analyze": "print every fact about each op as JSON",
    "check": "print errors, warnings and hints for files and folders",
    "bufferize": "print the file with memrefs in place of tensors",
    "refactor": "apply a code action in batch: print a diff, or edit the file",
    "passes": "list what each pass of a dump changed and cost",
    "diff": "show the ops and costs that differ between two files, whatever the values are called",
    "transform": "print the payload after a transform script, or after one of its steps",
    "picture": "draw a function's buffers and its peak memory as SVG or HTML",
    "dialect": "turn a dialect's ODS into a table that the server loads",
}
_EXAMPLES = """\
examples:
  mlir-lens explain model.mlir
  mlir-lens analyze --format json --options "bufferize-function-boundaries" model.mlir

A file named - is standard input. The exit status is 0, or 1 for findings or a refusal, or 2 for a
bad call or a file that cannot be read."""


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
    # The terminal's encoding may lack a character of the file's, or of ours.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = _parser(sys.argv[1] if sys.argv[1:] else None).parse_args()
    try:
        status = on_deep_stack(lambda: arguments.run(arguments))
        # The server closes its output when it stops.
        if not sys.stdout.closed:
            sys.stdout.flush()
    except UsageError as error:
        for message in error.args:
            print(f"mlir-lens: {printable(str(message))}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 0
    if programs := sys.modules.get("mlir_lens.programs"):
        programs.end_programs()
    sys.stderr.flush()
    # Freeing a large tree object by object would take longer than building it did.
    os._exit(status)
