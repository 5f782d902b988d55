"""Has the user's `mlir-opt` run passes. It only waits for the program, so it can have a thread of its own.

A RUN line comes with a repository, so nothing of it reaches the program but passes: those that the
program itself lists, or those inside `--pass-pipeline`, where nothing else can stand.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from threading import Event
from typing import NamedTuple

from mlir_lens.programs import Command, Limits, ProgramError, Ran
from mlir_lens.text.display import printable, shortened
from mlir_lens.workspace.run_lines import Pass, Stage, as_flags

LIMITS = Limits(seconds=120)
# A function's dump cannot have aliases, so no dump has. That also leaves out the weights.
_PRINTING = ("--mlir-print-debuginfo", "--mlir-print-local-scope")
_ALWAYS = ("--allow-unregistered-dialect", "--mlir-print-op-on-diagnostic=false", *_PRINTING)
_DUMPING = ("--mlir-print-ir-after-all", "--mlir-disable-threading")
_NO_IMPLICIT_MODULE = "no-implicit-module"
_BEFORE_TOP_LEVEL = re.compile(r"^(?=[^\s}^])", re.MULTILINE)
_HELP_ENTRY = re.compile(r"^( +)(?:--?([\w-]+)|(Passes|Pass Pipelines):$)", re.MULTILINE)


def printed_ops(output: str) -> list[str]:
    """The output in parts, each starting with a line that is not indented. A pass may print before the IR."""
    return [part for part in _BEFORE_TOP_LEVEL.split(output) if part] or [""]


class _Flags(NamedTuple):
    passes: set[str]
    others: set[str]


_flags_by_program: dict[str, _Flags] = {}


class Tool:
    """`left_out` collects the flags that the program has, but that are no passes."""

    def __init__(self, program: str, cancelled: Event | None = None, limits: Limits = LIMITS) -> None:
        self.program = program
        self.left_out: dict[str, None] = {}
        self._cancelled = cancelled
        self._limits = limits

    @property
    def left_out_note(self) -> str:
        return f"only passes are given to {self.program}, so it ran without {' '.join(self.left_out)}"

    def run(self, text: str, stages: Iterable[Stage], dumping: bool = False) -> Ran:
        """The output of the last stage, or of the one that failed, and what all of them said."""
        ran = Ran(self.program, 0, text, "")
        for number, flags in enumerate([self._forwarded(stage) for stage in stages] or [[]]):
            said, given = ran.errors, printed_ops(ran.output)[-1] if number else text
            ran = self._call([*_ALWAYS, *(_DUMPING if dumping else ()), *flags], given)
            ran = ran._replace(errors=said + ran.errors)
            if ran.status:
                break
        return ran

    def _call(self, flags: Sequence[str], text: str = "") -> Ran:
        command = Command(self.program, flags, text.encode(errors="replace"), limits=self._limits)
        return command.run(self._cancelled)

    def _forwarded(self, stage: Stage) -> list[str]:
        passes = [each for each in stage.passes if each.anchors or self._is_pass(each)]
        # Beside a pipeline with an anchor, as_flags puts every pass inside --pass-pipeline.
        if any(each.anchors for each in passes) and not passes[0].anchors:
            raise ProgramError("each pass of a pass pipeline must stand inside its outermost op")
        return as_flags(passes) + [f"--{_NO_IMPLICIT_MODULE}"] * stage.command.has_flag(_NO_IMPLICIT_MODULE)

    def _is_pass(self, each: Pass) -> bool:
        known = _flags_by_program.get(self.program)
        # The program may have been built anew, with another pass.
        if known is None or not (each.name in known.passes or each.name in known.others):
            known = _flags_by_program[self.program] = self._listed_flags()
        if each.name in known.passes:
            return True
        name = printable(shortened(each.name, 100))
        if each.name not in known.others:
            hint = "".join(
                f"; did you mean {near}?" for near in get_close_matches(name, known.passes, 1, 0.8)
            )
            raise ProgramError(f"{self.program} has no pass {name}{hint}")
        self.left_out[f"--{name}"] = None
        return False

    def _listed_flags(self) -> _Flags:
        """Passes stand two columns further in than their heading, and their own options further still."""
        ran = self._call(["--help-hidden"])
        if ran.status:
            raise ran.failure()
        flags, column = _Flags(set(), set()), None
        for indent, name, heading in _HELP_ENTRY.findall(ran.output.replace("\r", "")):
            if heading:
                column = len(indent) + 2
            elif len(indent) == column:
                flags.passes.add(name)
            elif column is None or len(indent) < column:
                column = None
                flags.others.add(name)
        if not flags.passes:
            raise ProgramError(f"{self.program} lists no passes in its --help, so it is no mlir-opt")
        return flags
