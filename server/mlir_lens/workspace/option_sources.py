"""Which options apply to a chunk, and where they come from. A RUN line is read, never executed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.lexical import pattern
from mlir_lens.workspace.options import DEFAULT_OPTIONS, OptionError, parse_options, show_options

Origin = Literal["command-line", "run-line", "transform-op", "setting", "project-file", "default"]

TRANSFORM_OP = "transform.bufferization.one_shot_bufferize"
_PASS = pattern(
    r"""one-shot-bufferize(?![\w-])(?:="([^"]*)"|='([^']*)'|\{([^}]*)\}|=([^"']*(?=["']\s|["']$)|\S*))?"""
)
_RUN = pattern(r"[\s\ufeff]*//\s*RUN:(.*)")
_DESCRIPTIONS: dict[Origin, str] = {
    "command-line": "--options",
    "run-line": "the RUN line",
    "transform-op": "the file's transform script",
    "setting": "your settings",
    "project-file": "mlir-lens.toml",
    "default": "the default",
}


class Request(NamedTuple):
    """Options that someone asked for. `line` is where, if in the file."""

    text: str
    origin: Origin
    line: int | None = None

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.origin]


class Choice(NamedTuple):
    """The options that apply, and the requests before them that could not be read."""

    options: Options
    request: Request
    rejected: tuple[tuple[Request, str], ...]


def choose(requests: Iterable[Request | None]) -> Choice:
    rejected: list[tuple[Request, str]] = []
    for request in filter(None, requests):
        try:
            return Choice(parse_options(request.text), request, tuple(rejected))
        except OptionError as error:
            rejected.append((request, str(error)))
    return Choice(parse_options(DEFAULT_OPTIONS), Request(DEFAULT_OPTIONS, "default"), tuple(rejected))


def from_run_lines(lines: list[str], candidates: Iterable[int]) -> Request | None:
    """The first command that runs the pass. `candidates` are the numbers of the lines that have `RUN:`."""
    command, first = "", 0
    for number in candidates:
        if run := _RUN.match(lines[number]):
            first = first if command else number
            command += run[1].rstrip()
            if command.endswith("\\"):
                command = command[:-1]
                continue
            if found := _PASS.search(command):
                text = next(filter(None, found.groups()), "")
                quoted_whole = command[: found.start()].rstrip("-").endswith(('"', "'"))
                return Request(text if quoted_whole or not found[4] else text.split()[0], "run-line", first)
            command = ""
    return None


def from_transform_script(chunk: Chunk) -> Request | None:
    ops = walk(chunk.statements)
    op = next((op for op in ops if op.name == TRANSFORM_OP and op.shape.understood), None)
    return Request(transform_options(op), "transform-op", op.line) if op else None


def transform_options(op: Operation) -> str:
    """The attributes of a `one_shot_bufferize` transform op, spelled as pass options."""
    from mlir_lens.dialects.transform.bufferization import options_of

    return show_options(options_of(op))
