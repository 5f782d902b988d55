"""Which passes to run on a file. Nothing here runs anything."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mlir_lens.refactor.transform.sequences import is_entry_point, sequences_in
from mlir_lens.syntax.dump_headers import dump_header
from mlir_lens.syntax.lexical import pattern
from mlir_lens.text.display import printable, shortened
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import (
    ONE_SHOT,
    Pass,
    Pipeline,
    PipelineError,
    Stage,
    as_flags,
    bufferizing_pipeline,
    parse_flags,
)

INTERPRETER = "transform-interpreter"
_FILE_NAMES = pattern(r"%/?[sSp]\b")
_MOST_NAMED = 3


class Plan(NamedTuple):
    """`origin` says where the passes come from, as in "the RUN line on line 2"."""

    pipeline: Pipeline
    origin: str

    @property
    def passes(self) -> list[Pass]:
        """Those that precede bufferization."""
        return self.pipeline.before_bufferization

    @property
    def flags(self) -> str:
        return printable(" ".join(flag for stage in self.pipeline.stages for flag in as_flags(stage.passes)))

    @property
    def summary(self) -> str:
        """To follow the word "after"."""
        names = [each.name for each in self.passes]
        few = printable(shortened(", ".join(names) or "no other pass", 80))
        return few if len(names) <= _MOST_NAMED else f"{len(names):,} passes"

    def bears_on_tensors(self, document: Document) -> bool:
        """Most tests that never bufferize have nothing that we could say more about after their passes."""
        return bool(self.pipeline.bufferization) or any("tensor<" in line for line in document.buffer.lines)

    def stages(self, to_the_end: bool, path: Path | None) -> Iterator[Stage]:
        """With lit's names for the file and its folder put in, since the tool runs elsewhere."""
        file = (path or Path("-")).absolute()

        def located(each: Pass) -> Pass:
            options = _FILE_NAMES.sub(lambda it: str(file if it[0][-1] == "s" else file.parent), each.options)
            return each._replace(options=options)

        for stage in self.pipeline.stages:
            names = [each.name for each in stage.passes]
            end = len(names) if to_the_end or ONE_SHOT not in names else names.index(ONE_SHOT)
            if end:
                yield stage._replace(passes=(*map(located, stage.passes[:end]),))
            if end < len(names):
                return


def plan_from_flags(flags: str, origin: str) -> Plan:
    stage = parse_flags(flags)
    if stage.problem or not stage.passes:
        raise PipelineError(f"{origin}: {stage.problem or 'no pass is named'}")
    return Plan(Pipeline((stage,), reads_test=True), origin)


def plans_for(document: Document) -> Iterator[Plan]:
    """The first applies unless the user chooses another. A faulty setting raises PipelineError."""
    if any(map(dump_header, document.chunks[:2])):
        return
    pipelines = [it for it in document.pipelines if it.reads_test and it.passes]
    first = bufferizing_pipeline(pipelines)
    for pipeline in sorted(pipelines, key=lambda it: it is not first):
        yield Plan(pipeline, f"the RUN line on line {pipeline.line + 1}")
    for settings, origin in (
        (document.settings, "your settings"),
        (document.project.settings, "mlir-lens.toml"),
    ):
        if settings.pipeline:
            yield plan_from_flags(settings.pipeline, origin)
    is_run = any(each.name == INTERPRETER for pipeline in pipelines for each in pipeline.passes)
    if not is_run and any(is_entry_point(op) for chunk in document.chunks for op in sequences_in(chunk)):
        yield plan_from_flags(f"--{INTERPRETER}", "the file's transform script")
