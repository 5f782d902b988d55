"""Which options apply to a chunk, and where they come from. A RUN line is read, never executed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.lazy import lazy
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.lexical import STRING, pattern, unquote
from mlir_lens.syntax.source import SourceFile
from mlir_lens.workspace.options import DEFAULT_OPTIONS, OptionError, parse_options, show_options
from mlir_lens.workspace.run_lines import (
    ONE_SHOT,
    Pipeline,
    PipelineError,
    bufferizing_pipeline,
    closing_brace,
    parse_pipeline,
    pipelines_of,
)

Origin = Literal[
    "command-line",
    "chosen",
    "run-line",
    "dump-header",
    "reproducer",
    "transform-op",
    "setting",
    "project-file",
    "default",
]

TRANSFORM_OP = "transform.bufferization.one_shot_bufferize"
_PASS_WITH_OPTIONS = pattern(rf"(?<![\w-]){ONE_SHOT}(?::\s*)?(?=\{{)")
_REPRODUCER = pattern(rf"\s*pipeline:\s*({STRING})")
# A reproducer's few lines end the file.
_LINES_OF_REPRODUCER = 20
_DESCRIPTIONS: dict[Origin, str] = {
    "command-line": "--options",
    "chosen": "your choice for this file",
    "run-line": "the RUN line",
    "dump-header": "the dump's header",
    "reproducer": "the reproducer's pipeline",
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


class FileRequests:
    """What one revision of a file's text says about passes."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source

    @lazy
    def pipelines(self) -> list[Pipeline]:
        """Those of the RUN lines."""
        return pipelines_of(self._source.script)

    def for_chunk(self, chunk: Chunk) -> Iterator[Request | None]:
        yield self._from_run_lines
        yield self._from_dump_headers.get(chunk)
        yield _from_reproducer(chunk)

    @lazy
    def _from_run_lines(self) -> Request | None:
        pipeline = bufferizing_pipeline(self.pipelines)
        for stage in pipeline.stages if pipeline else ():
            for each in stage.passes:
                if each.name == ONE_SHOT:
                    return Request(each.options, "run-line", stage.command.line)
        return None

    @lazy
    def _from_dump_headers(self) -> dict[Chunk, Request | None]:
        """A dump gets the options of the next run of the pass, which is the one that will meet it."""
        requests: dict[Chunk, Request | None] = {}
        request = None
        for chunk in reversed(self._source.chunks):
            if header := dump_header(chunk):
                if found := _PASS_WITH_OPTIONS.search(header[1]):
                    with suppress(PipelineError):
                        text = header[1][found.end() + 1 : closing_brace(header[1], found.end())]
                        request = Request(text, "dump-header", chunk.first_line)
                requests[chunk] = request
        return requests


def _from_reproducer(chunk: Chunk) -> Request | None:
    """`mlir-opt` records the pipeline that crashed among the resources at the end of a file."""
    first = max(len(chunk.lines) - _LINES_OF_REPRODUCER, 1)
    for row in range(first, len(chunk.lines)):
        if (found := _REPRODUCER.match(chunk.lines[row])) and "mlir_reproducer" in chunk.lines[row - 1]:
            with suppress(PipelineError):
                for each in parse_pipeline(unquote(found[1])):
                    if each.name == ONE_SHOT:
                        return Request(each.options, "reproducer", chunk.first_line + row)
    return None


def from_transform_script(chunk: Chunk) -> Request | None:
    ops = walk(chunk.statements)
    op = next((op for op in ops if op.name == TRANSFORM_OP and op.parsed.understood), None)
    return Request(transform_options(op), "transform-op", op.line) if op else None


def transform_options(op: Operation) -> str:
    """The attributes of a `one_shot_bufferize` transform op, spelled as pass options."""
    from mlir_lens.dialects.transform.bufferization import options_of

    return show_options(options_of(op))
