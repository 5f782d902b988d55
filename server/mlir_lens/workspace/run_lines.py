"""The passes that a test's RUN lines, a pass pipeline or a list of flags would run, in order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.lit_script import Command, Flag, Script, commands_in

ONE_SHOT = "one-shot-bufferize"

_OPTIMIZER = pattern(r"(?:^|[-_%{])opt(?:[-_}]|$)")
_PIPELINE_FLAGS = ("pass-pipeline", "p")
# The flags of `mlir-opt` itself. Without the tool, a downstream flag cannot be told from a pass.
_NO_PASS = pattern(
    r"(?:mlir|remarks?|emit|load|log|debug)-.*|verify-(?:diagnostics|each|roundtrip|region-info)|o|p|debug|stats"
    r"|allow-unregistered-dialect|split-input-file|output-split-marker|no-implicit-module|irdl-file|color"
    r"|pass-pipeline|dump-pass-pipeline|run-reproducer|show-dialects|list-passes|help.*|version"
    r"|elide-resource-data-from-bytecode|disable-crash-report|no-deprecated-warn"
)
_PIPELINE_MARK = pattern(r"[,(){}]")
_BRACE_OR_STRING = pattern(r"""[{}]|"[^"]*+"|'[^']*+'""")


class PipelineError(ValueError):
    pass


class Pass(NamedTuple):
    """`anchors` are the ops that it is nested under in a pipeline, outermost first. A flag has none."""

    name: str
    options: str = ""
    anchors: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """As it stands in a pipeline."""
        return f"{self.name}{{{self.options}}}" if self.options else self.name


class Stage(NamedTuple):
    """One run of a tool such as `mlir-opt`. `problem` says why its pipeline could not be read."""

    command: Command
    passes: tuple[Pass, ...]
    problem: str = ""

    @property
    def other_flags(self) -> list[Flag]:
        """Those that name no pass, such as `split-input-file`."""
        is_spelled_out = self.command.has_flag(*_PIPELINE_FLAGS)
        flags = (flag for flag in self.command.flags if flag.name not in _PIPELINE_FLAGS)
        return [flag for flag in flags if is_spelled_out or _NO_PASS.fullmatch(flag.name)]


class Pipeline(NamedTuple):
    """Stages that each read what the one before wrote, through a pipe or a file.

    `reads_test` says that the first stage reads the test itself, `%s`.
    """

    stages: tuple[Stage, ...]
    reads_test: bool

    @property
    def line(self) -> int:
        return self.stages[0].command.line

    @property
    def passes(self) -> list[Pass]:
        return [each for stage in self.stages for each in stage.passes]

    @property
    def bufferization(self) -> Pass | None:
        return next((each for each in self.passes if each.name == ONE_SHOT), None)

    @property
    def before_bufferization(self) -> list[Pass]:
        """All the passes, if none of them is One-Shot Bufferize."""
        passes, last = self.passes, self.bufferization
        return passes[: passes.index(last)] if last else passes


def pipelines_of(script: Script) -> list[Pipeline]:
    """In the order of the RUN lines. One that another continues is listed only as part of that one."""
    found: list[Pipeline] = []
    continued: set[Pipeline] = set()
    start = Pipeline((), reads_test=True)
    written = {"%s": start}
    flowing: Pipeline | None = None
    for command in script.commands:
        outputs = [*command.values_of("o"), *command.redirected(">", "1>")]
        inputs = (word for word in (*command.words[1:], *command.redirected("<")) if word not in outputs)
        source = next((written[word] for word in inputs if word in written), None)
        source = source or (flowing if command.is_piped else None)
        if _runs_passes(command):
            source = source or Pipeline((), reads_test=False)
            continued.add(source)
            flowing = Pipeline((*source.stages, stage_of(command)), source.reads_test)
            found.append(flowing)
        else:
            flowing = source if command.tool in ("cat", "tee") else None
        for output in outputs:
            written.pop(output, None)
            if flowing and output != "-":
                written[output] = flowing
    return [pipeline for pipeline in found if pipeline not in continued]


def bufferizing_pipeline(pipelines: Sequence[Pipeline]) -> Pipeline | None:
    """The one whose options apply: the first that bufferizes, and if possible one that reads the test."""
    bufferizing = [pipeline for pipeline in pipelines if pipeline.bufferization]
    return min(bufferizing, key=lambda pipeline: not pipeline.reads_test, default=None)


def is_optimizer(command: Command) -> bool:
    """Whether its name is like `mlir-opt`."""
    return _OPTIMIZER.search(command.tool) is not None


def _runs_passes(command: Command) -> bool:
    return is_optimizer(command) or command.has_flag("pass-pipeline", ONE_SHOT)


def stage_of(command: Command) -> Stage:
    """MLIR takes either a pipeline or passes as flags, so beside a pipeline no flag is a pass."""
    if pipelines := command.values_of(*_PIPELINE_FLAGS):
        try:
            return Stage(command, tuple(parse_pipeline(pipelines[-1])))
        except PipelineError as error:
            return Stage(command, (), str(error))
    flags = (flag for flag in command.flags if not _NO_PASS.fullmatch(flag.name))
    return Stage(command, tuple(Pass(name, value or "") for name, value in flags))


def parse_flags(text: str) -> Stage:
    """For flags as they would follow `mlir-opt` in a shell."""
    command, *others = commands_in(f"mlir-opt {text}")
    if others or command.redirections:
        return Stage(command, (), "these are the flags of one tool, so they can have no pipe or redirection")
    return stage_of(command)


def parse_pipeline(text: str) -> Iterator[Pass]:
    """For the value of `--pass-pipeline`."""
    anchors: list[str] = []
    start = 0
    while mark := _PIPELINE_MARK.search(text, start):
        name, start = text[start : mark.start()].strip(), mark.end()
        if mark[0] == "(":
            anchors.append(name)
        elif mark[0] == "{":
            start = closing_brace(text, mark.start()) + 1
            yield Pass(name, text[mark.end() : start - 1].strip(), tuple(anchors))
        elif mark[0] == "}" or (mark[0] == ")" and not anchors):
            raise PipelineError(f"the pass pipeline has a '{mark[0]}' that closes nothing")
        else:
            if name:
                yield Pass(name, "", tuple(anchors))
            if mark[0] == ")":
                anchors.pop()
    if anchors:
        raise PipelineError("the pass pipeline has a '(' that is never closed")
    if name := text[start:].strip():
        yield Pass(name)


def closing_brace(text: str, opening: int) -> int:
    depth = 0
    for found in _BRACE_OR_STRING.finditer(text, opening):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return found.start()
    raise PipelineError("the options of a pass have a '{' that is never closed")


def show_pipeline(passes: Iterable[Pass]) -> str:
    """The value of `--pass-pipeline` for passes with the same outermost anchor."""
    text = ""
    inside: tuple[str, ...] = ()
    for each in passes:
        shared = 0
        while shared < len(inside) and inside[: shared + 1] == each.anchors[: shared + 1]:
            shared += 1
        opened = "".join(f"{anchor}(" for anchor in each.anchors[shared:])
        text += ")" * (len(inside) - shared) + "," * bool(text) + opened + each.text
        inside = each.anchors
    return text + ")" * len(inside)


def as_flags(passes: Sequence[Pass]) -> list[str]:
    """The arguments that make `mlir-opt` run these passes of one stage."""
    if passes and passes[0].anchors:
        return [f"--pass-pipeline={show_pipeline(passes)}"]
    return [f"--{name}={options}" if options else f"--{name}" for name, options, _ in passes]
