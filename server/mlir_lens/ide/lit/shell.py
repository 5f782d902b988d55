"""Carries out a test's RUN lines without lit and without a shell, on a copy in a temporary folder."""

import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens import programs
from mlir_lens.ide.lit.tools import NeedsLit, program_for
from mlir_lens.syntax.filecheck import checker_of, directives_in, is_filecheck
from mlir_lens.syntax.lit_script import Command, RunLine
from mlir_lens.text.buffer import split_lines
from mlir_lens.text.writing import write_file
from mlir_lens.workspace.run_lines import is_optimizer
from mlir_lens.workspace.settings import Settings

LIMITS = programs.Limits(seconds=300, output_bytes=256 * 1024**2)
_SUBSTITUTION = re.compile(r"%(%|basename_t|/?[sSpt](?![A-Za-z]))|%[A-Za-z_{][\w{}:-]*")
_NOWHERE = "/dev/null"


class Step(NamedTuple):
    """A command that has run, what it was given to read, and what it said."""

    command: Command
    given: str
    errors: str
    ending: str
    has_failed: bool


class Test(NamedTuple):
    """A copy that other threads may read. In a `part`, the lines of the other chunks are blank."""

    path: Path
    text: str
    run_lines: Sequence[RunLine]
    settings: Settings
    is_part: bool = False


class Shell:
    """With `is_checking` off FileCheck is not run, so each of its steps tells what the tools printed."""

    def __init__(
        self, test: Test, cancelled: threading.Event, is_checking: bool = True, opt_flags: Sequence[str] = ()
    ) -> None:
        self._test, self._cancelled = test, cancelled
        self._is_checking, self._opt_flags = is_checking, opt_flags

    def steps(self) -> list[Step]:
        """A check ends with the first RUN line that fails."""
        steps: list[Step] = []
        with programs.temporary_folder() as folder:
            self._folder, self._copy = folder, folder / self._test.path.name
            write_file(self._copy, [self._test.text.encode(errors="replace")])
            for run_line in self._test.run_lines:
                if run_line.is_conditional:
                    raise NeedsLit("%if")
                steps += self._run_line(run_line)
                if self._is_checking and any(step.has_failed for step in steps):
                    break
        return [
            step._replace(errors=step.errors.replace(str(self._copy), str(self._test.path))) for step in steps
        ]

    def _run_line(self, run_line: RunLine) -> list[Step]:
        steps: list[Step] = []
        for commands in _pipes(run_line.commands):
            has_failed, joint = any(step.has_failed for step in steps), commands[0].joint
            if joint == ("&&" if has_failed else "||"):
                continue
            steps, flowing = [step._replace(has_failed=False) for step in steps], b""
            for command, following in zip(commands, [*commands[1:], None], strict=True):
                step, flowing = self._run(command, flowing, following is not None and following.joint == "|&")
                steps.append(step)
        return steps

    def _run(self, command: Command, given: bytes, merges: bool) -> tuple[Step, bytes]:
        words = [*map(self._substituted, command.words[1:])]
        for name in (*command.redirected("<"), *command.values_of("input-file")):
            given = self._read(name)
        if command.tool in ("cat", "true"):
            ran, output = None, b"".join(map(self._read, command.words[1:])) or given
        elif is_filecheck(command) and not self._checks_anything(command):
            ran, output = None, b""
        else:
            merges = merges or ("2>&", "1") in command.redirections or bool(command.redirected("&>"))
            ran, output = self._start(command, words, given, merges)
        errors = ran.errors if ran else ""
        for operator, target in command.redirections:
            if operator in (">", "1>", "&>", ">>"):
                self._write(target, output, appends=operator == ">>")
                output = b""
            elif operator == "2>":
                self._write(target, errors.encode(), appends=False)
        status = ran.status if ran else 0
        has_failed = status < 0 or bool(status) != command.must_fail
        if "--crash" in command.wrappers:
            has_failed = status >= 0
        said = errors or (ran.output if ran and has_failed and merges else "")
        return Step(
            command, given.decode(errors="replace"), said, ran.ending if ran else "", has_failed
        ), output

    def _checks_anything(self, command: Command) -> bool:
        """A chunk need not have lines for each run of FileCheck, which would count that as a failure."""
        if not self._test.is_part or "%s" not in command.words:
            return self._is_checking
        return self._is_checking and bool(
            directives_in(split_lines(self._test.text), checker_of(command).prefixes)
        )

    def _start(
        self, command: Command, words: list[str], given: bytes, merges: bool
    ) -> tuple[programs.Ran, bytes]:
        program = program_for(command, self._test.settings)
        if is_filecheck(command) and self._test.is_part and not command.has_flag("allow-unused-prefixes"):
            words.append("--allow-unused-prefixes")
        elif is_optimizer(command):
            words += [flag for flag in self._opt_flags if not command.has_flag(flag.lstrip("-"))]
        # What a program prints comes back as text, which bytecode is not.
        binary = (
            self._folder / "bytecode"
            if command.has_flag("emit-bytecode") and not command.has_flag("o")
            else None
        )
        words += ["-o", str(binary)] if binary else []
        assignments = (word.partition("=") for word in command.wrappers if "=" in word)
        environment = {name: self._substituted(value) for name, _, value in assignments}
        call = programs.Command(program, words, given, self._folder, environment, merges, LIMITS)
        ran = call.run(self._cancelled)
        return ran, binary.read_bytes() if binary and binary.exists() else ran.output.encode()

    def _substituted(self, word: str) -> str:
        folder, name = self._test.path.parent, self._test.path.name
        known = {"%": "%", "basename_t": name, "s": self._copy, "S": folder, "p": folder}
        known["t"] = self._folder / f"{name}.tmp"

        def value(found: re.Match[str]) -> str:
            if found[1] is None:
                raise NeedsLit(found[0])
            return str(known[found[1].removeprefix("/")])

        return _SUBSTITUTION.sub(value, word)

    def _read(self, name: str) -> bytes:
        path = self._folder / self._substituted(name)
        return path.read_bytes() if path.is_file() else b""

    def _write(self, name: str, data: bytes, appends: bool) -> None:
        if name != _NOWHERE:
            path = self._folder / self._substituted(name)
            if path.parent != self._folder:
                raise NeedsLit(f"writing {name}")
            write_file(path, [self._read(name) if appends else b"", data])


def _pipes(commands: Sequence[Command]) -> Iterator[Sequence[Command]]:
    starts = [index for index, command in enumerate(commands) if not index or not command.is_piped]
    return (commands[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
