"""Runs a test, or one chunk of it, and tells on which lines it fails."""

import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mlir_lens.ide.lit.shell import LIMITS, Shell, Step, Test
from mlir_lens.ide.lit.tools import NeedsLit
from mlir_lens.programs import Command, ProgramError
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.lit_script import Script
from mlir_lens.text.display import shortened
from mlir_lens.workspace.document import Document

_MOST_FAILURES = 100
_LINES_OF_OUTPUT = 12
_LONGEST_LOG = 200_000
_MESSAGE = re.compile(
    r"^(?:within split at (?P<part>.{1,1000}):(?P<start>\d{1,9}) offset |(?P<file>\S.{0,1000}?))"
    r":(?P<line>\d{1,9}):\d+: (?P<kind>error|note): (?P<message>.*)(?:\n(?P<quoted>.*)\n[ \t]*\^)?",
    re.MULTILINE,
)
# FileCheck's notes on its input, the most telling first.
_POINTERS = ("found here", "possible intended match", "'next' match was", "match was", "scanning from here")
_VERDICT = re.compile(r"^(PASS|FLAKYPASS|XFAIL|FAIL|XPASS|UNRESOLVED|TIMEOUT|UNSUPPORTED): ", re.MULTILINE)

Status = Literal["passed", "failed", "skipped"]


class Failure(NamedTuple):
    """For a CHECK line, `nearest` is the output's line that comes closest, and `output` has more of it."""

    line: int
    message: str
    nearest: str = ""
    output: str = ""


class Outcome(NamedTuple):
    status: Status
    failures: Sequence[Failure]
    log: str


def test_of(document: Document, chunk: Chunk | None = None) -> Test:
    """Lines keep their numbers in a chunk's test, so that what the tools say needs no translation."""
    lines, script = document.buffer.lines, document.source.script
    if not script.run_lines:
        raise ProgramError("This file has no RUN line.")
    is_part = chunk is not None and len(document.chunks) > 1
    if chunk and is_part:
        own = [
            "\n" if document.source.splitting.is_marker(it) and "RUN:" not in it else it
            for it in chunk.lines[:1]
        ]
        lines = ["\n" * chunk.first_line, *own, *chunk.lines[1:]]
    text = "".join(lines).removeprefix("\ufeff")
    return Test(document.path or Path("test.mlir"), text, script.run_lines, document.settings, is_part)


def run_test(test: Test, script: Script, cancelled: threading.Event) -> Outcome:
    """lit reads the saved file, and runs only all of it. Raises ProgramError if nothing can be run."""
    if test.settings.lit and not test.is_part:
        return _with_lit(test, cancelled)
    for keyword, condition in script.conditions:
        if (keyword, condition) != ("XFAIL:", "*") and not test.is_part:
            return Outcome("skipped", [], str(NeedsLit(f"its line {keyword} {condition}")))
    steps = Shell(test, cancelled).steps()
    failed = [step for step in steps if step.has_failed]
    log = "".join(f"$ {' '.join(step.command.words)}\n{step.errors}" for step in steps)[:_LONGEST_LOG]
    if ("XFAIL:", "*") in script.conditions and not test.is_part:
        unexpected = Failure(test.run_lines[0].line, "the test passes, but XFAIL says that it fails")
        return Outcome("passed", [], log) if failed else Outcome("failed", [unexpected], log)
    # Once a tool has failed, FileCheck only misses the output.
    return Outcome("failed", _failures_of(failed[0], test), log) if failed else Outcome("passed", [], log)


def _failures_of(step: Step, test: Test) -> list[Failure]:
    said = shortened(step.errors.strip().partition("\n")[0])
    general = Failure(step.command.line, step.ending + (f": {said}" if said else ""))
    return [*_failures(step.errors, test.path, step.given.splitlines())] or [general]


def _with_lit(test: Test, cancelled: threading.Event) -> Outcome:
    if not test.path.is_absolute():
        raise ProgramError("Save the file first: lit runs only tests that are on disk.")
    arguments = ["--verbose", "--no-progress-bar", str(test.path)]
    ran = Command(test.settings.lit, arguments, merge_errors=True, limits=LIMITS).run(cancelled)
    verdict = _VERDICT.search(ran.output)
    if verdict is None:
        raise ran._replace(errors=ran.output).failure()
    log = ran.output[:_LONGEST_LOG]
    if verdict[1] == "UNSUPPORTED" or not ran.status:
        return Outcome("skipped" if verdict[1] == "UNSUPPORTED" else "passed", [], log)
    # lit's own shell quotes what each command prints.
    failures = [*_failures(re.sub(r"(?m)^# \| ?", "", ran.output), test.path, [])]
    return Outcome("failed", failures or [Failure(test.run_lines[0].line, f"lit says {verdict[1]}")], log)


def _failures(said: str, path: Path, output: Sequence[str]) -> Iterator[Failure]:
    """`output` is what FileCheck read, if we have it."""
    messages = [*_MESSAGE.finditer(said)]
    errors = [index for index, found in enumerate(messages) if found["kind"] == "error"]
    for index, end in [*zip(errors, [*errors[1:], None], strict=False)][:_MOST_FAILURES]:
        error, *notes = messages[index:end]
        own = [it for it in (error, *notes) if Path(it["file"] or it["part"]).name == path.name]
        if not own:
            continue
        line = int(own[0]["line"]) + int(own[0]["start"] or 1) - 2
        pointers = (note for start in _POINTERS for note in notes if note["message"].startswith(start))
        pointer = next(pointers, None) or (error if error not in own else None)
        row = int(pointer["line"]) - 1 if pointer else len(output)
        around = "\n".join(shortened(it, 500) for it in output[max(row - 3, 0) : row + _LINES_OF_OUTPUT])
        nearest = shortened((pointer["quoted"] or "").strip(), 500) if pointer else ""
        yield Failure(line, shortened(error["message"], 1000), nearest, around if pointer else "")
