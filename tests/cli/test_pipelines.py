"""`diff`, `passes`, `transform` and `explain --opt`, as a user calls them."""

import json
import os
import shlex
import subprocess

import pytest

from support import mlir_opt
from support.command_line import COMMAND, mlir_lens
from support.pipelines import CSE_MAKES_A_COPY, SCRIPT, shell_script

pytestmark = pytest.mark.needs_mlir
OPT = ("--opt", "mlir-opt-22")
BARE = CSE_MAKES_A_COPY.partition("\n")[2]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "two.mlir"
    path.write_text(CSE_MAKES_A_COPY)
    return path


def test_explain_names_the_pass_and_the_sources_lines(source):
    [function] = json.loads(mlir_lens("explain", "--format", "json", *OPT, source).output)["functions"]
    [copy] = [cost for cost in function["costs"] if cost["kind"] == "copy"]
    assert (function["line"], copy["line"], copy["pass"]) == (2, 7, "cse")
    text = " ".join(mlir_lens("explain", *OPT, source).output.replace("|", "").split())
    assert "7 %x = linalg.matmul" in text and copy["message"] in text
    assert "%zeros" in copy["message"] and "line 8" in copy["message"]


def test_the_program_never_comes_from_the_project(tmp_path):
    (tmp_path / "mlir-lens.toml").write_text('[pipeline]\npasses = "--cse"\n')
    (tmp_path / "a.mlir").write_text(BARE)
    assert '"pass": "cse"' in mlir_lens("explain", "--format=json", *OPT, tmp_path / "a.mlir").output
    assert '"pass"' not in mlir_lens("explain", "--format=json", tmp_path / "a.mlir").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "--pipeline=--cse"], "need --opt"),
        (["explain", *OPT, "--pipeline=--canonicalise"], "no pass canonicalise; did you mean canonicalize?"),
        (["explain", *OPT, "--pipeline=--cse | sh"], "no pipe"),
        (["explain", *OPT, "--run-line", 5], "those that do start on line 1"),
        (["explain", "--opt", "no-such-opt"], "no-such-opt could not be run"),
        (["passes"], "it has no dump"),
        (["passes", *OPT, "--diff", 9], "numbered from 1 to 3"),
        (["transform", *OPT, "--after", 3], "line 3 is no step"),
        (["diff"], "takes two files"),
    ],
)
def test_bad_calls(source, arguments, message):
    status, _, errors = mlir_lens(*arguments, source)
    assert status == 2 and message in errors


def test_a_crash_and_a_hang(source, tmp_path):
    crashing = shell_script(tmp_path, 'case "$*" in *--cse*) kill -SEGV $$;; *) exec mlir-opt-22 "$@";; esac')
    status, output, _ = mlir_lens("explain", "--opt", crashing, source)
    assert status == 1 and "two.mlir:1:1: warning: " in output and "crashed" in output
    errors = mlir_lens(
        "explain", "--opt", shell_script(tmp_path, "sleep 100"), "--timeout", 0.2, source
    ).errors
    assert "stopped after 0.2 seconds" in errors


def test_passes_of_a_source_and_of_its_log(source):
    def rows(*arguments, **options):
        found = json.loads(mlir_lens("passes", "--format", "json", *arguments, **options).output)["passes"]
        return [(it["name"], it.get("removed"), it["copies"]) for it in found][:2]

    log = mlir_opt(BARE, "--canonicalize", "--cse", "--mlir-print-ir-after-all").stderr
    assert rows(*OPT, source) == [("canonicalize", 0, 0), ("cse", 2, 1)]
    assert rows("-", given=log.encode()) == [("canonicalize", None, 0), ("cse", 2, 1)]
    assert "no change in 1 run: canonicalize" in mlir_lens("passes", *OPT, source).output
    line = max(n for n, text in enumerate(log.split("\n"), 1) if "%2 = linalg.matmul" in text)
    assert mlir_lens("passes", "-", "--blame", line, given=log.encode()).output.startswith("changed by cse")


def test_diff_as_gits_driver(source, tmp_path):
    def git(*arguments):
        command = ["git", "-c", f"diff.mlir.command={shlex.join(COMMAND)} diff --", *arguments]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )

    (tmp_path / ".gitattributes").write_text("*.mlir diff=mlir\n")
    git("init")
    git("add", ".")
    source.write_text(mlir_opt(BARE, "--cse").stdout)
    lines = git("diff").stdout.splitlines()
    assert lines[:2] == ["--- a/two.mlir", "+++ b/two.mlir"]
    assert lines[-2:] == ["ops: 2 removed, 1 changed", "@two: copies 0 → 1"]
    assert mlir_lens("diff", "--exit-code", source, source).status == 0
    assert mlir_lens("diff", "--exit-code", os.devnull, source).status == 1


def test_transform_to_its_end_and_to_one_step():
    whole = mlir_lens("transform", *OPT, "-", given=SCRIPT.encode()).output
    assert "linalg.generic" in whole and "%sum = scf.for" in whole and "transform.yield" not in whole
    tiled = mlir_lens("transform", *OPT, "--after", 8, "-", given=SCRIPT.encode()).output
    assert "linalg.add" in tiled and "scf.for" in tiled and "// 0 allocations" in tiled
    status, _, errors = mlir_lens("transform", "-", given=SCRIPT.encode())
    assert status == 1 and "With --opt" in errors
