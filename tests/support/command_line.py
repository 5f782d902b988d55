"""Runs `mlir-lens` as a user does."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

COMMAND = (sys.executable, "-m", "mlir_lens")


class Ran(NamedTuple):
    status: int
    output: str
    errors: str


def mlir_lens(*arguments, given=b"", **process_options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=given, capture_output=True, timeout=600, **process_options
    )
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())


def on_terminal(*arguments, **environment):
    """What a terminal gets, from both output streams."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command, variables = [*COMMAND, *map(str, arguments)], os.environ | {"NO_COLOR": ""} | environment
    with (
        subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        shown = b""
        # Linux reports the other end's closing as an error.
        with suppress(OSError):
            while piece := screen.read(1 << 16):
                shown += piece
    return shown.decode()


def capped(cpu_seconds, megabytes):
    """Options for a process that is stopped at these limits. Time on a busy machine does not count."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    return {"preexec_fn": limit}
