"""Runs a transform script with the user's tool, to its end or as far as one of its ops."""

from collections.abc import Iterator

from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.following.plans import INTERPRETER, Plan, plan_from_flags, plans_for
from mlir_lens.pipeline.following.runs import Run, text_for_tool
from mlir_lens.pipeline.following.tool import Tool, printed_ops
from mlir_lens.programs import ProgramError, Ran
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.buffer import indentation
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import Stage

# The ops whose regions hold steps. Others hold patterns or conditions, which do nothing by themselves.
_SEQUENCES = {f"transform.{name}" for name in ("named_sequence", "sequence", "foreach", "alternatives")}
_PROBE_NAME = "mlir-lens"
# The script stays whole, so this works at any depth and inside included sequences.
_PROBE = f' transform.print {{name = "{_PROBE_NAME}"}}'
_BANNER = "[[[ IR printer: "


def step_at(document: Document, position: Position) -> Operation | None:
    """The transform op at the position that is a step of a sequence."""
    indent = len(indentation(document.buffer.lines[position.line]))
    op = document.op_at(Position(position.line, max(position.column, indent)))
    around = (it for it in (op, *op.ancestors()) if it.parent and it.parent.name in _SEQUENCES)
    return next((it for it in around if it.name.startswith("transform.") and not it.has("Terminator")), None)


def script_plan(document: Document) -> Plan:
    """The RUN line gives the passes that precede the script, and the interpreter's options."""
    running = (it for it in plans_for(document) if any(each.name == INTERPRETER for each in it.passes))
    return next(running, None) or plan_from_flags(f"--{INTERPRETER}", "the file's transform script")


class Preview(Run):
    """Of the chunk at `position`. With `to_step`, it stops after the op there."""

    def __init__(self, document: Document, plan: Plan, position: Position, to_step: bool) -> None:
        super().__init__(document, plan)
        chunk = self.source.source.chunk_at(position.line)
        self.chunks = [chunk]
        self.step = step_at(self.source, position) if to_step else None
        lines = [*chunk.lines]
        if self.step:
            line, column = self.step.span.end
            row = line - chunk.first_line
            lines[row] = lines[row][:column] + _PROBE + lines[row][column:]
        self._text = text_for_tool(lines, chunk.first_line)
        self.summary = f"{self.step.name} on line {self.step.line + 1}" if self.step else "the script"

    def before_bufferization(self, tool: Tool, chunk: Chunk) -> Ran:
        ran = tool.run(self._text, self._stages())
        if not self.step:
            return ran
        # In a loop, the last round counts. What fails after the step is of no concern here.
        _, found, rest = ran.output.rpartition(f"{_BANNER}{_PROBE_NAME} top-level ]]]\n")
        if not (found or ran.status):
            raise ProgramError(f"The script never gets to {self.summary}.")
        return Ran(ran.program, 0, printed_ops(rest)[0], "") if found else ran

    def _stages(self) -> Iterator[Stage]:
        for stage in self.plan.stages(False, self.source.path):
            names = [each.name for each in stage.passes]
            if INTERPRETER in names:
                yield stage._replace(passes=stage.passes[: names.index(INTERPRETER) + 1])
                return
            yield stage
