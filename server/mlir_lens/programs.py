"""The one way to run a user's program: no shell, a temporary folder, and limits on time and output."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple, TypeVar

from mlir_lens.text.display import printable, shortened, show_bytes

_Result = TypeVar("_Result")
_TELLING = re.compile(r"\berror:|\bERROR\b|\bAssertion\b|\bUNREACHABLE\b")
_POLL_SECONDS = 0.005
_ending = threading.Event()
_running: set[threading.Event] = set()


class ProgramError(Exception):
    """The program could not be started, passed a limit, or failed. The message is for the user."""


class Limits(NamedTuple):
    seconds: float = 20.0
    output_bytes: int = 1024**3


class Ran(NamedTuple):
    """A negative `status` is the signal that ended the program."""

    program: str
    status: int
    output: str
    errors: str

    @property
    def ending(self) -> str:
        if self.status >= 0:
            return f"{self.program} ended with status {self.status}"
        return f"{self.program} crashed ({signal.strsignal(-self.status)})"

    def failure(self) -> ProgramError:
        lines = [line for line in self.errors.split("\n") if line.strip()]
        # Dumps and warnings may come before the line that says what went wrong.
        telling = next((line for line in lines if _TELLING.search(line, 0, 1000)), lines[0] if lines else "")
        said = printable(shortened(telling.strip()))
        return ProgramError(self.ending + (f": {said}" if said else ""))


class Command(NamedTuple):
    """`given` is standard input. With no `folder` it runs in an empty one, which is then removed.

    `environment` is added to ours. With `merge_errors`, both streams go to the output, as with `2>&1`.
    """

    program: str
    arguments: Sequence[str] = ()
    given: bytes = b""
    folder: Path | None = None
    environment: Mapping[str, str] = {}
    merge_errors: bool = False
    limits: Limits = Limits()

    def run(self, cancelled: threading.Event | None = None) -> Ran:
        """Blocks. The program, and all that it started, end at a limit or once `cancelled` is set."""
        with _registered(), ExitStack() as stack:
            try:
                folder = self.folder or stack.enter_context(temporary_folder())
                # Files, unlike pipes, need no reader at work and never block the program.
                given, output, errors = (stack.enter_context(TemporaryFile()) for _ in range(3))
                given.write(self.given)
                given.seek(0)
                process = subprocess.Popen(
                    [find_program(self.program), *self.arguments],
                    stdin=given,
                    stdout=output,
                    stderr=output if self.merge_errors else errors,
                    cwd=folder,
                    env=os.environ | dict(self.environment),
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                raise ProgramError(f"{self.program} could not be run: {reason}") from None
            stack.callback(_end, process)
            status = self._wait(process, (output, errors), cancelled or _ending)
            return Ran(self.program, status, _text_of(output), _text_of(errors))

    async def run_async(self) -> Ran:
        """For the server. Cancelling the task ends the program."""
        return await in_thread(self.run)

    def _wait(
        self, process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], cancelled: threading.Event
    ) -> int:
        deadline = time.monotonic() + self.limits.seconds
        while True:
            status = process.poll()
            if sum(os.fstat(file.fileno()).st_size for file in outputs) > self.limits.output_bytes:
                limit = show_bytes(self.limits.output_bytes)
                raise ProgramError(f"{self.program} was stopped after printing more than {limit}")
            if status is not None:
                return status
            if time.monotonic() > deadline:
                raise ProgramError(f"{self.program} was stopped after {self.limits.seconds:g} seconds")
            if cancelled.wait(_POLL_SECONDS) or _ending.is_set():
                raise ProgramError(f"{self.program} was cancelled")


async def in_thread(work: Callable[[threading.Event], _Result]) -> _Result:
    """For work that only waits for programs. Its event is set when the task is cancelled."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    cancelled = threading.Event()
    # A thread of its own, so that programs that hang cannot use up a shared pool.
    thread = ThreadPoolExecutor(1)
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, work, cancelled)
    finally:
        cancelled.set()
        thread.shutdown(wait=False)


def find_program(name: str) -> str:
    """An absolute path, since the program starts in another folder than ours."""
    path = os.path.expanduser(name)
    return os.path.abspath(shutil.which(path) or path) if os.path.dirname(path) else path


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """For programs that hand files to each other."""
    with TemporaryDirectory(prefix="mlir-lens-", ignore_cleanup_errors=True) as name:
        yield Path(name)


def end_programs() -> None:
    """Call before the process exits. Programs have sessions of their own, so Ctrl-C does not reach them."""
    _ending.set()
    for finished in [*_running]:
        finished.wait(1)


@contextmanager
def _registered() -> Iterator[None]:
    finished = threading.Event()
    _running.add(finished)
    try:
        yield
    finally:
        _running.discard(finished)
        finished.set()


def _end(process: subprocess.Popen[bytes]) -> None:
    # macOS refuses to signal a group that has only zombies.
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
