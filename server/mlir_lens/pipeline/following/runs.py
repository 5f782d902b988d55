"""A run of a plan on one text of a file: what the tool is given, and what it printed."""

from typing import NamedTuple

from mlir_lens.pipeline.diff.matching import ops_of
from mlir_lens.pipeline.following.locations import without_locations
from mlir_lens.pipeline.following.plans import Plan
from mlir_lens.pipeline.following.tool import Tool
from mlir_lens.programs import Ran
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.workspace.document import Document


class Dumped(NamedTuple):
    """The chunk as the tool prints it with no pass run, and the run with a dump after each pass."""

    start: Ran
    passes: Ran


class Run:
    """Each chunk is given to the tool by itself, so one that crashes it spoils no other.

    `source` is a copy that no edit reaches. The methods only wait for the tool, and touch no tree.
    """

    def __init__(self, document: Document, plan: Plan) -> None:
        self.source = document.copy()
        self.plan = plan
        # To follow the word "after".
        self.summary = plan.summary
        self.chunks = [chunk for chunk in self.source.chunks if ops_of(chunk.root.regions[0].blocks[0])]
        self._texts = {chunk: text_for_tool(chunk.lines, chunk.first_line) for chunk in self.chunks}

    def before_bufferization(self, tool: Tool, chunk: Chunk) -> Ran:
        return tool.run(self._texts[chunk], self.plan.stages(False, self.source.path))

    def dumped(self, tool: Tool, chunk: Chunk, to_the_end: bool) -> Dumped:
        stages = [*self.plan.stages(to_the_end, self.source.path)]
        start = tool.run(self._texts[chunk], [stage._replace(passes=()) for stage in stages[:1]])
        return Dumped(start, start if start.status else tool.run(self._texts[chunk], stages, dumping=True))


def text_for_tool(lines: list[str], first_line: int) -> str:
    """Empty lines stand for those before the chunk, so that the tool's line numbers are the file's."""
    text = "".join(without_locations(lines)).removeprefix("\ufeff")
    return "\n" * first_line + text.replace("\r\n", "\n").replace("\r", "\n")
