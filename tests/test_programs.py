"""Running a user's program."""

import asyncio
import os
import sys
from pathlib import Path

import pytest

from mlir_lens.programs import Command, Limits, ProgramError


def python(code, *arguments, **options):
    return Command(sys.executable, ["-Sc", code, *arguments], **options)


def test_arguments_reach_it_as_they_are_in_a_folder_that_is_removed():
    code = "import os, sys; print(os.getcwd(), os.listdir(), sys.argv[1], input(), sep='|', end='')"
    folder, listing, argument, given = python(code, "$HOME; *", given=b"hello").run().output.split("|")
    assert (listing, argument, given) == ("[]", "$HOME; *", "hello")
    assert not Path(folder).exists()


def test_a_relative_path_starts_in_our_folder(tmp_path, monkeypatch):
    (tmp_path / "tool").write_text("#!/bin/sh\necho out; echo err >&2\n")
    (tmp_path / "tool").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    assert Command("./tool", merge_errors=True).run().output == "out\nerr\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (python("import time; time.sleep(100)", limits=Limits(seconds=0.1)), r"stopped after 0\.1 seconds"),
        (python("while True: print('x' * 1000)", limits=Limits(output_bytes=2048)), "more than 2 KiB"),
        (Command("no-such-program"), "no-such-program could not be run"),
    ],
)
def test_limits_and_missing_programs(command, message):
    with pytest.raises(ProgramError, match=message):
        command.run()


def test_a_crash_is_named():
    assert "crashed (Killed" in str(python("import os; os.kill(os.getpid(), 9)").run().failure())


async def test_cancelling_ends_it(tmp_path):
    code = "import os, time; os.mkdir(str(os.getpid())); time.sleep(100)"
    task = asyncio.ensure_future(python(code, folder=tmp_path).run_async())
    async with asyncio.timeout(60):
        while not os.listdir(tmp_path):
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(ProcessLookupError):
            while True:
                os.kill(int(os.listdir(tmp_path)[0]), 0)
                await asyncio.sleep(0.01)
