"""The IR that reaches bufferization, as a document of its own, and where each of its ops came from."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.following.locations import located
from mlir_lens.pipeline.following.names import in_source_names
from mlir_lens.pipeline.following.runs import Run
from mlir_lens.pipeline.following.tool import printed_ops
from mlir_lens.pipeline.renaming import rows_of
from mlir_lens.programs import Ran
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.layout import name_span, op_at
from mlir_lens.syntax.splitting import DEFAULT_MARKER
from mlir_lens.text.buffer import split_lines
from mlir_lens.text.display import printable
from mlir_lens.text.positions import Position, units_to_column
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import ONE_SHOT

_LINE_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+")


def source_ops(chunk: Chunk, places: Iterable[Position]) -> list[Operation]:
    """The ops at the places that the tool names."""
    found = []
    for line, byte in places:
        if 0 <= (row := line - chunk.first_line) < len(chunk.lines):
            text = chunk.lines[row]
            skipped = text.startswith("\ufeff")
            column = units_to_column(text[skipped:], byte, "utf-8") + skipped
            found.append(op_at(chunk, Position(line, column)))
    return [op for op in found if op.name and not op.is_root]


def bufferization_options(run: Run) -> tuple[str, str]:
    """The options and their origin. Only the user's own choice outranks the plan's pass."""
    source, own = run.source, run.plan.pipeline.bufferization
    if own and source.settings.forced_options is None and source.settings.file_options is None:
        return own.options, run.plan.origin
    request = source.choice(source.chunks[0]).request
    # A script that bufferizes has done so by now.
    if request.origin == "transform-op":
        plain = source.with_text("")
        request = plain.choice(plain.chunks[0]).request
    return request.text, request.description


def run_line_for(options: str) -> str:
    """With it, a text that we show means the same when it is opened or saved by itself."""
    flag = shlex.quote(printable(f"--{ONE_SHOT}={options}".removesuffix("=")))
    return f"// RUN: mlir-opt %s --split-input-file {flag}\n"


def _scripts_in(module: Operation) -> Iterator[Operation]:
    """Transform sequences, and the modules that hold nothing else."""
    for op in module.children:
        if op.name.startswith("transform."):
            yield op
        elif op.name == module.name:
            inner = [*_scripts_in(op)]
            yield from [op] if inner and inner == op.children else inner


class Followed:
    """`analysed` has a chunk for each of the source's that got through. The others are `failures`."""

    why_left_out = "not bufferized: with function boundaries on, the pass leaves nested modules alone"

    def __init__(self, run: Run, outputs: Mapping[Chunk, Ran]) -> None:
        self.run, self.source, self.plan = run, run.source, run.plan
        self.failures = {chunk: ran for chunk, ran in outputs.items() if ran.status}
        options, self.options_origin = bufferization_options(run)
        lines = [
            f"// The IR after {run.summary}, as it was analysed. The passes are from {run.plan.origin}.\n",
            run_line_for(options),
        ]
        self._origins: dict[int, list[Operation]] = {}
        for chunk, ran in outputs.items():
            if not ran.status:
                lines += [f"{DEFAULT_MARKER}\n"] if lines[2:] else []
                lines += self._take(chunk, ran.output, len(lines))
        settings = self.source.settings._replace(forced_options=options)
        self.analysed = Document([*lines, ""], settings, self.source.project)
        self._descendants: dict[Operation, list[Operation]] = {}
        # For each line of `analysed`, that of the source, or -1.
        self.source_lines = [-1] * len(self.analysed.buffer.lines)
        for chunk in self.analysed.chunks:
            for op, rows in rows_of(chunk.statements, chunk.first_line):
                checkpoint()
                for origin in self.origins(op):
                    self._descendants.setdefault(origin, []).append(op)
                if origin_of_op := self.origin(op):
                    line = name_span(origin_of_op).start.line if origin_of_op.height else origin_of_op.line
                    for row in rows:
                        self.source_lines[row] = line

    def _take(self, source: Chunk, output: str, first_line: int) -> list[str]:
        lines, places = located([line for line in split_lines(printed_ops(output)[-1]) if line.strip()])
        printed = Chunk(lines, 0, source.catalog)
        origins, starts = {}, {}
        for op, rows in rows_of(printed.statements):
            checkpoint()
            origins[op] = starts[rows[0]] = source_ops(source, places.get(rows[-1], ()))
        renamed = in_source_names(printed, source, origins.__getitem__)
        script = {
            row for op in _scripts_in(printed.module) for row in range(op.line, op.line + op.height + 1)
        }
        kept = [row for row in range(len(renamed)) if row not in script]
        self._origins |= {line: starts[row] for line, row in enumerate(kept, first_line) if row in starts}
        return [renamed[row] for row in kept]

    def leaves_out(self, op: Operation) -> bool:
        """With function boundaries on, One-Shot Bufferize does not enter the modules within its own."""
        unit, own = unit_of(op), self.plan.pipeline.bufferization
        chunk = chunk_of(unit)
        if unit.parent is chunk.module or (own and own.anchors[1:]):
            return False
        row = unit.line - chunk.first_line
        has_tensors = any("tensor<" in line for line in chunk.lines[row : row + unit.height + 1])
        return has_tensors and self.analysed.choice(chunk).options.bufferize_function_boundaries

    def origins(self, op: Operation) -> Sequence[Operation]:
        """The source ops that an analysed op's location names."""
        return self._origins.get(op.line, ())

    def origin(self, op: Operation) -> Operation | None:
        """The one to show its facts at: for inlined code the call, and for fused ops the last."""
        if op.is_root or not op.name:
            return None
        origins = self.origins(op)
        if len(origins) > 1:
            functions = self.origins(unit_of(op))
            return max(origins, key=lambda it: (unit_of(it) in functions, it.line))
        return origins[0] if origins else self.origin(op.block.region.op)

    def descendants(self, op: Operation) -> Sequence[Operation]:
        """The analysed ops that came from a source op."""
        return self._descendants.get(op, ())

    def counterpart(self, item: Operand | Value) -> Operand | Value | None:
        """A source value or use as it is after the passes, if it kept its name."""
        for op in self.descendants(item.op):
            candidates = op.operands if isinstance(item, Operand) else (*op.results, *op.arguments)
            same = [it for it in candidates if it.name == item.name]
            if (
                isinstance(item, Operand)
                and op.name == item.op.name
                and len(op.operands) == len(item.op.operands)
            ):
                return op.operands[item.index]
            if same:
                return same[0]
        return None

    def source_line(self, line: int) -> int:
        """For a line of `analysed`. What has no location is shown at the top of the file."""
        return max(self.source_lines[line], 0)

    def in_source_lines(self, sentence: str) -> str:
        """For what is said about `analysed`."""

        def translated(number: re.Match[str]) -> str:
            row = int(number[0][:12]) - 1
            line = self.source_lines[row] if 0 <= row < len(self.source_lines) else -1
            return str(line + 1) if line >= 0 else f"{number[0]} of the analysed IR"

        return _LINE_NUMBER.sub(translated, sentence)
