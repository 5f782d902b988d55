"""`--opt` and `--pipeline`, for the commands that can have the user's `mlir-opt` run passes first."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from mlir_lens.cli.main import UsageError
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.display import printable
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import PipelineError

if TYPE_CHECKING:
    from mlir_lens.pipeline.following.outcome import Outcome
    from mlir_lens.pipeline.following.plans import Plan
    from mlir_lens.pipeline.following.runs import Run
    from mlir_lens.pipeline.following.tool import Tool
    from mlir_lens.programs import Ran


def add_opt_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("following a pipeline")
    group.add_argument("--opt", metavar="PROGRAM", help="your mlir-opt, which runs the passes")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--pipeline",
        metavar="FLAGS",
        help='as in --pipeline="--cse --canonicalize" (default: the RUN line, else mlir-lens.toml)',
    )
    source.add_argument("--run-line", type=int, metavar="LINE", help="take the RUN command that starts there")
    group.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="for each run of the program (default: 120)"
    )


class Opt(NamedTuple):
    """What the arguments ask for. Nothing of the pipeline layer is imported unless they name a program."""

    program: str
    flags: str | None
    run_line: int | None
    seconds: float | None

    def tool(self) -> "Tool":
        from mlir_lens.pipeline.following.tool import LIMITS, Tool

        return Tool(self.program, limits=LIMITS._replace(seconds=self.seconds or LIMITS.seconds))

    def plan(self, document: Document) -> "Plan | None":
        from mlir_lens.pipeline.following.plans import plan_from_flags, plans_for

        if self.flags is not None:
            return plan_from_flags(self.flags, "--pipeline") if self.flags.strip() else None
        if self.run_line is None:
            return next(plans_for(document), None)
        on_lines = {
            it.pipeline.line + 1: it for it in plans_for(document) if it.pipeline in document.pipelines
        }
        if self.run_line not in on_lines:
            choices = f"; those that do start on line {', '.join(map(str, on_lines))}" * bool(on_lines)
            raise PipelineError(f"no RUN command on line {self.run_line} runs passes on this file{choices}")
        return on_lines[self.run_line]

    def follow(self, name: str, document: Document) -> "Outcome | None":
        """`None` if the file is bufferized as it is written."""
        from mlir_lens.pipeline.following.outcome import Outcome
        from mlir_lens.pipeline.following.runs import Run

        with self.running(name) as tool:
            plan = self.plan(document)
            if plan is None or not (plan.passes or self.flags or self.run_line):
                return None
            run = Run(document, plan)
            outcome = Outcome(run, {chunk: run.before_bufferization(tool, chunk) for chunk in run.chunks})
            for chunk, copying in outcome.copying().items() if plan.passes else ():
                outcome.trace(chunk, run.dumped(tool, chunk, to_the_end=False), copying)
            return outcome

    @contextmanager
    def running(self, name: str) -> Iterator["Tool"]:

        from mlir_lens.programs import ProgramError

        tool = self.tool()
        try:
            yield tool
        except (ProgramError, PipelineError) as error:
            raise UsageError(f"{name}: {error}") from None
        if tool.left_out:
            print(f"mlir-lens: {name}: {tool.left_out_note}", file=sys.stderr)


def followed_record(name: str, outcome: "Outcome") -> dict[str, object]:
    """For `explain --format json`. The functions of a chunk that the tool failed on are left out."""
    from mlir_lens.ide.pipeline.records import outcome_records

    for chunk, ran in outcome.failures.items():
        report_failure(name, outcome.run, chunk, ran)
    passes = [each.text for each in outcome.plan.passes]
    return {"file": name, "functions": [*outcome_records(outcome)], "passes": passes}


def report_failure(name: str, run: "Run", chunk: Chunk, ran: "Ran") -> None:
    from mlir_lens.ide.pipeline.findings import failure_diagnostics

    found = failure_diagnostics(run, chunk, ran)
    lines = [f"{name}:{it.span.start.line + 1}:{it.span.start.column + 1}: {it.message}" for it in found]
    for line in lines or [f"{name}: {ran.failure()}"]:
        print(printable(line), file=sys.stderr)


def opt_from(arguments: argparse.Namespace) -> Opt | None:
    if arguments.timeout is not None and not arguments.timeout > 0:
        raise UsageError("--timeout must be more than 0")
    if not arguments.opt and (arguments.pipeline is not None or arguments.run_line is not None):
        raise UsageError("--pipeline and --run-line need --opt, the program that is to run the passes")
    return (
        Opt(arguments.opt, arguments.pipeline, arguments.run_line, arguments.timeout)
        if arguments.opt
        else None
    )
