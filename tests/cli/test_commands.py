"""`explain`, `analyze`, and what all commands share."""

import json
import os
import subprocess
import sys

import pytest

from mlir_lens import __version__
from support.command_line import COMMAND, capped, mlir_lens, on_terminal

T = "tensor<4xf32>"
COPYING = f"""\
func.func @f(%t: {T}, %x: f32, %i: index) -> ({T}, f32) {{
  %u = tensor.insert %x into %t[%i] : {T}
  %old = tensor.extract %t[%i] : {T}
  return %u, %old : {T}, f32
}}
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal or limits")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "módel 😀.mlir"
    path.write_text(COPYING)
    return path


@pytest.fixture
def many(tmp_path):
    """Enough text to be spread over the cores."""
    paths = [tmp_path / f"{number}.mlir" for number in range(6)]
    for number, path in enumerate(paths):
        path.write_text(f"// {'x' * 60_000}\n" + COPYING.replace("@f", f"@f{number}"))
    return paths


def test_explain(path):
    assert mlir_lens("explain", path) == (
        0,
        f"{path}: options from the default: bufferize-function-boundaries allow-unknown-ops\n\n"
        "@f (line 1): 1 allocation · 1 copy · 16 B peak\n"
        f"     2 | %u = tensor.insert %x into %t[%i] : {T}\n"
        "       | ^ copy 16 B\n"
        "       |   %t is copied because this op would overwrite it (defined on line 1), and tensor.extract\n"
        "       |   on line 3 still reads it.\n"
        "       |   Fix: read it before the write, or give the writer a destination of its own (removeCopy).\n\n"
        "  The most is needed at tensor.insert on line 2, 16 B:\n"
        "        16 B  %u (line 2), until func.return on line 4\n\n"
        "  Line 2: This copy lowers to a call of memrefCopy, which is slow and needs libmlir_c_runner_utils,\n"
        "    as its source is memref<4xf32, strided<[?], offset: ?>>;\n"
        "    function-boundary-type-conversion=identity-layout-map or bufferization.buffer_layout gives\n"
        "    arguments a known layout.\n",
        "",
    )


def test_explain_fails_on_invalid_ir():
    status, output, _ = mlir_lens("explain", "-", given=COPYING.replace("%t[%i] :", "%no[%i] :", 1).encode())
    assert status == 1
    assert "-:2:30: error: " in output


def test_analyze_standard_input_with_options():
    options = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    status, output, errors = mlir_lens(
        "analyze", "--format", "json", "--options", options, "-", given=COPYING.encode()
    )
    record = json.loads(output)
    assert (status, errors, record["file"]) == (0, "", "-")
    assert record["options"] == {"text": options, "source": "command-line"}
    function, insert, *_ = record["ops"]
    assert function["arguments"][0]["buffer_type"] == "memref<4xf32>"
    assert (insert["line"], insert["column"], insert["name"]) == (2, 8, "tensor.insert")
    facts = {
        "value": "%t",
        "type": T,
        "effects": [],
        "reads": True,
        "writes": True,
        "in_place": False,
        "copies": True,
    }
    assert insert["operands"][1] == facts
    assert [(it["line"], it["column"], it["code"]) for it in record["diagnostics"]] == [
        (2, 30, "buffer-copy")
    ]


def test_version():
    assert mlir_lens("--version") == (0, f"mlir-lens {__version__}\n", "")


@pytest.mark.parametrize("command", ["", "explain", "analyze", "check", "bufferize", "refactor", "picture"])
def test_help_has_examples(command):
    status, output, _ = mlir_lens(*command.split(), "--help")
    assert status == 0
    assert f"  mlir-lens {command}" in output.partition("\nexample")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required: COMMAND"),
        (["explian"], "invalid choice"),
        (["explain", "--options", "allow-unknwon-ops", "-"], "did you mean 'allow-unknown-ops'?"),
    ],
)
def test_bad_calls(arguments, message):
    status, output, errors = mlir_lens(*arguments)
    assert (status, output) == (2, "")
    assert message in errors


@posix_only
def test_each_unreadable_file_is_named_and_costs_no_other(path, tmp_path):
    (tmp_path / "latin").write_bytes(b"\n// caf\xe9\n")
    (tmp_path / "wide").write_bytes(COPYING.encode("utf-16"))
    (tmp_path / "bytecode").write_bytes(b"ML\xefR\x0d")
    (tmp_path / "folder").mkdir()
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2 * 1024**3 + 1)
    names = ["missing\x1b[2J", "folder", "latin", "wide", path, "bytecode", "huge"]
    status, output, errors = mlir_lens("analyze", *names, cwd=tmp_path, **capped(10, 600))
    assert (status, json.loads(output)["file"]) == (2, str(path))
    assert errors.replace("mlir-lens: ", "").splitlines() == [
        "missing\\x1b[2J: No such file or directory",
        "folder: Is a directory",
        "latin: this file is not UTF-8 (line 2 has the byte 0xe9)",
        "wide: this file is UTF-16, and MLIR reads only UTF-8; save it as UTF-8",
        "bytecode: this is MLIR bytecode, not text; `mlir-opt FILE` prints it as text",
        "huge: this file is larger than the limit of 2 GiB",
    ]


def test_output_that_cannot_hold_every_character(path):
    status, output, _ = mlir_lens("explain", path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert status == 0
    assert "m\\xf3del" in output


@posix_only
def test_colour_only_on_a_terminal(path):
    assert "\x1b[33m^ copy 16 B\x1b[0m" in on_terminal("explain", path)
    assert (
        on_terminal("explain", path, NO_COLOR="1").replace("\r\n", "\n") == mlir_lens("explain", path).output
    )


@posix_only
def test_many_files_keep_their_order_and_get_a_bar_only_on_a_terminal(many):
    status, output, errors = mlir_lens("analyze", *many)
    assert (status, errors) == (0, "")
    assert [json.loads(line)["file"] for line in output.splitlines()] == [*map(str, many)]
    assert "0/6" in on_terminal("explain", *many)


@pytest.mark.parametrize("count", [1, 60])
def test_a_closed_pipe_is_no_error_and_leaves_no_process(many, count):
    command = [*COMMAND, "analyze", *(many * 10)[:count]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        # This waits for every process that holds the other pipe.
        assert process.communicate(timeout=120)[1] == b""
        assert process.returncode == 0


@pytest.mark.parametrize(
    "command", ["explain", "analyze", "check", "bufferize", "refactor removeCopy", "picture"]
)
def test_only_the_server_loads_the_protocol(path, command):
    imports = mlir_lens(*command.split(), path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).errors
    assert "mlir_lens.syntax.reader" in imports
    assert "pygls" not in imports and "lsprotocol" not in imports
