"""Draw a function's memory: each buffer as a bar from its allocation to its last use, and the peak.

An SVG shows one function, by default the one with the highest peak. An HTML page shows every function
that has buffers, and follows the reader's light or dark theme. With no -o, the SVG is printed.

examples:
  mlir-lens picture model.mlir -o memory.html
  mlir-lens picture model.mlir --function main -o main.svg
"""

import argparse
import sys
from pathlib import Path

from mlir_lens.cli.files import add_options_argument, open_document, settings_from, write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.ide.costs.lenses import timeline_for
from mlir_lens.ide.picture.canvas import page
from mlir_lens.ide.picture.drawing import draw, functions_of
from mlir_lens.text.display import printable, shortened


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--function", metavar="NAME", help="the function to draw, with or without its @")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="a file ending in .svg or .html")
    add_options_argument(parser)


def _tell(message: str) -> None:
    print(printable(f"mlir-lens: {message}"), file=sys.stderr)


def run(arguments: argparse.Namespace) -> int:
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
    timelines = {function: timeline_for(document, function) for function in functions}
    peaks = {function: timeline.peak for function, timeline in timelines.items() if timeline.lifetimes}
    if not peaks:
        _tell(f"{arguments.file}: there are no buffers to draw")
        return 1
    if output and output.suffix.lower() == ".html":
        text = page(f"Memory of {arguments.file}", [draw(document, it).svg for it in peaks])
    else:
        highest = max(peaks, key=peaks.__getitem__)
        if len(peaks) > 1:
            _tell(f"drawing @{highest.symbol}, which has the highest peak of {len(peaks)} functions")
        text = draw(document, highest).svg
    if output is None:
        sys.stdout.buffer.write(text.encode())
        return 0
    write_output(output, [text.encode()], [arguments.file])
    return 0
