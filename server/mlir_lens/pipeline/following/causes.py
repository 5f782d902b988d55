"""The timeline of a run, and the pass that brought each copy about."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.dumps.blame import op_starting_on
from mlir_lens.pipeline.dumps.history import DumpRow, Snapshot, place_of
from mlir_lens.pipeline.dumps.reading import dumps_in
from mlir_lens.pipeline.dumps.timeline import Timeline
from mlir_lens.pipeline.following.followed import bufferization_options, source_ops
from mlir_lens.pipeline.following.locations import located
from mlir_lens.pipeline.following.runs import Dumped, Run
from mlir_lens.pipeline.totals import copying_ops, functions_of
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.buffer import split_lines

_START = "// -----// IR Dump Before {} //----- //\n"


class Cause(NamedTuple):
    """The pass before which there is no copy. `row` is the copying op's in the IR after that step."""

    name: str
    step: int
    row: int


class Trace:
    """The dumps of one chunk's run, without their locations, which are kept beside them."""

    def __init__(self, run: Run, chunk: Chunk, dumped: Dumped) -> None:
        self._chunk = chunk
        said = split_lines(dumped.passes.errors)
        first = next(iter(dumps_in(said)), None)
        start = [_START.format("the source"), *split_lines(dumped.start.output)] if first else []
        log, self._places = located([*start, *said[first.line if first else 0 :]])
        settings = run.source.settings._replace(forced_options=bufferization_options(run)[0])
        like = run.source.with_text("")
        like.configure(settings, like.project)
        self.timeline = Timeline(dumps_in(log), like, starts_with_source=True)

    def origins(self, snapshot: Snapshot, op: Operation) -> list[Operation]:
        """The source ops that an op of the snapshot came from."""
        dump, row = place_of(snapshot, op.line + op.height)
        line = self.timeline.history.dumps[dump].line + 1 + row
        return source_ops(self._chunk, self._places.get(line, ()))

    def origins_at(self, place: DumpRow) -> list[Operation]:
        """For the op that starts at a place."""
        snapshot = self.timeline.history.as_dumped(place.dump)
        return self.origins(snapshot, op_starting_on(self.timeline.document(snapshot), place.row))

    def causes(self, copying: Iterable[Operation]) -> dict[Operation, Cause]:
        """For those of the source ops that copy in the end, and did not from the start."""
        timeline, causes = self.timeline, {}
        if not timeline.steps:
            return {}
        wanted = {*copying} - self._copies(timeline.history.as_dumped(0)).keys()
        for index, step in reversed([*enumerate(timeline.steps)]):
            states = timeline.states(step) if wanted else None
            if states and timeline.history.lines(states[0]) != timeline.history.lines(states[1]):
                after = self._copies(timeline.with_context(step, states[1]))
                if candidates := wanted & after.keys():
                    for op in candidates - self._copies(timeline.with_context(step, states[0])).keys():
                        causes[op] = Cause(timeline.name(step), index, after[op])
                    wanted -= causes.keys()
        return causes

    def _copies(self, snapshot: Snapshot) -> dict[Operation, int]:
        """The source ops that would copy if this IR were bufferized, each with the row that does."""
        document = self.timeline.document(snapshot)
        functions = functions_of(document.chunks[-1]).values()
        ops = [op for function in functions for op in copying_ops(document, function)]
        return {origin: op.line for op in reversed(ops) for origin in self.origins(snapshot, op)}
