"""All that a run has shown: the analysed IR, and then the pass behind each copy."""

from collections.abc import Mapping

from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.following.causes import Cause, Trace
from mlir_lens.pipeline.following.followed import Followed
from mlir_lens.pipeline.following.runs import Dumped, Run
from mlir_lens.pipeline.totals import copying_ops, functions_of
from mlir_lens.programs import Ran
from mlir_lens.syntax.chunk import Chunk, chunk_of


class Outcome(Followed):
    """`causes` is keyed by source op, and filled in by `trace`."""

    def __init__(self, run: Run, outputs: Mapping[Chunk, Ran]) -> None:
        super().__init__(run, outputs)
        self.causes: dict[Operation, Cause] = {}
        self.traces: dict[Chunk, Trace] = {}

    def copying(self) -> dict[Chunk, set[Operation]]:
        """The source ops that copy after the passes, by chunk."""
        found: dict[Chunk, set[Operation]] = {}
        for function in (it for chunk in self.analysed.chunks for it in functions_of(chunk).values()):
            ops = () if self.leaves_out(function) else copying_ops(self.analysed, function)
            for origin in (it for op in ops for it in self.origins(op)):
                found.setdefault(chunk_of(origin), set()).add(origin)
        return found

    def trace(self, chunk: Chunk, dumped: Dumped, copying: set[Operation]) -> None:
        trace = Trace(self.run, chunk, dumped)
        self.causes |= trace.causes(copying)
        self.traces[chunk] = trace

    def cause_of(self, op: Operation) -> Cause | None:
        """For an analysed op that copies. One that was fused with an op that always copied has none."""
        causes = [self.causes.get(origin) for origin in self.origins(op)]
        return causes[0] if causes and all(causes) else None

    def about_copy(self, op: Operation, sentence: str) -> str:
        """What is said of an analysed op's copy, with the source's lines and the pass that caused it."""
        cause = self.cause_of(op)
        return self.in_source_lines(sentence) + (
            f" There is no copy here before {cause.name}." if cause else ""
        )
