"""Draw a function's memory: a band for each buffer, as high as its bytes, and those live at the peak.

An SVG shows one function, by default the one with the highest peak. An HTML page shows every function
that has buffers, and follows the reader's light or dark theme. With no -o, the SVG is printed.

examples:
  mlir-lens picture model.mlir -o memory.html
  mlir-lens picture model.mlir --function main --lines 400:600 -o main.svg
"""

import argparse
import sys
from pathlib import Path

from mlir_lens.cli.files import add_options_argument, open_document, settings_from, write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.ide.costs.lenses import timeline_for
from mlir_lens.ide.picture.canvas import page
from mlir_lens.ide.picture.drawing import View, draw, functions_of, view_of_lines, why_not_drawn
from mlir_lens.ir.nodes import Operation
from mlir_lens.rewrite.declined import Declined
from mlir_lens.text.display import printable, shortened


def _lines(text: str) -> range:
    first, _, last = text.partition(":")
    if not (first.isdecimal() and last.isdecimal()):
        raise argparse.ArgumentTypeError("give two line numbers, as in 400:600")
    return range(int(first), int(last) + 1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--function", metavar="NAME", help="the function to draw, with or without its @")
    parser.add_argument("--lines", type=_lines, metavar="FIRST:LAST", help="zoom in on these lines")
    parser.add_argument("--arena", action="store_true", help="place each buffer as one arena would")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="a file ending in .svg or .html")
    add_options_argument(parser)


def _tell(message: str) -> None:
    print(printable(f"mlir-lens: {message}"), file=sys.stderr)


def run(arguments: argparse.Namespace) -> int:
    try:
        return _write_picture(arguments)
    except Declined as refusal:
        _tell(f"{arguments.file}: {refusal}")
        return 1


def _write_picture(arguments: argparse.Namespace) -> int:
    if arguments.arena and arguments.lines is not None:
        raise UsageError("--arena shows the whole function, so it cannot go with --lines")
    output: Path | None = arguments.output
    if output and output.suffix.lower() not in (".svg", ".html"):
        raise UsageError(f"{output}: the name must end in .svg or .html")
    document = open_document(arguments.file, settings_from(arguments))
    functions = [*functions_of(document)]
    if arguments.function is not None:
        name = arguments.function.removeprefix("@")
        others = shortened(", ".join(f"@{function.symbol}" for function in functions)) or "none"
        functions = [function for function in functions if function.symbol == name]
        if not functions:
            raise UsageError(printable(f"{arguments.file} defines no function @{name}; it has {others}"))
    views: dict[Operation, View] = {}
    for function in functions:
        if not why_not_drawn(document, function):
            view = (
                view_of_lines(document, function, arguments.lines)
                if arguments.lines is not None
                else View(first=0, arena=arguments.arena)
            )
            views |= {function: view} if view else {}
    if not views:
        reasons = [why_not_drawn(document, function) for function in functions[:1]]
        _tell(f"{arguments.file}: {next(filter(None, reasons), 'There are no buffers to draw.')}")
        return 1
    if output and output.suffix.lower() == ".html":
        text = page(
            f"Memory of {arguments.file}", [draw(document, it, view).svg for it, view in views.items()]
        )
    else:
        highest = max(views, key=lambda function: max(timeline_for(document, function).usage))
        if len(views) > 1:
            _tell(f"drawing @{highest.symbol}, which has the highest peak of {len(views)} functions")
        text = draw(document, highest, views[highest]).svg
    if output is None:
        sys.stdout.buffer.write(text.encode())
        return 0
    write_output(output, [text.encode()], [arguments.file])
    return 0
