import json
import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "mlir_lens", "check"]
VALID = "func.func @f() {\n  return\n}\n"
INVALID = "func.func @f(%x: f32) -> i32 {\n  return %x : i32\n}\n"
REPORT = "error: %x is f32, but 'func.return' uses it as i32 [type-mismatch]\n"


@pytest.fixture
def folder(tmp_path):
    files = {"good.mlir": VALID, "sub/bad one.mlir": INVALID, ".hidden/bad.mlir": INVALID, "notes.txt": "?"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def check(folder, *arguments, status, text=None):
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, input=text, text=True, capture_output=True)
    assert done.returncode == status, done.stderr
    return done.stdout


def test_files_folders_and_standard_input(folder):
    assert check(folder, "good.mlir", status=0) == ""
    assert check(folder, ".", status=1) == f"sub/bad one.mlir:2:10: {REPORT}"
    assert check(folder, "-", text=INVALID, status=1) == f"-:2:10: {REPORT}"


def test_an_unreadable_file_does_not_hide_the_others(folder):
    assert check(folder, "missing.mlir", "sub", status=2).endswith(REPORT)
    (folder / "empty").mkdir()
    check(folder, "empty", status=2)


def test_information_does_not_fail(folder):
    assert "information" in check(folder, "-", text="linalg.brand_new", status=0)
    assert check(folder, "-", "--severity", "warning", text="linalg.brand_new", status=0) == ""


def test_rules_are_turned_off_by_flag_or_project_file(folder):
    check(folder, ".", "--disable", "type-mismatch", status=0)
    (folder / "mlir-lens.toml").write_text('[diagnostics]\ndisabled = ["type-mismatch"]')
    check(folder, ".", status=0)


def test_a_broken_project_file_is_reported(folder):
    (folder / "mlir-lens.toml").write_text("[diagnostics")
    assert "[project-file]" in check(folder, "good.mlir", status=1)


def test_json(folder):
    good, bad = map(json.loads, check(folder, ".", "--format", "json", status=1).splitlines())
    assert good == {"file": "good.mlir", "diagnostics": []}
    (found,) = bad["diagnostics"]
    assert (found["line"], found["column"], found["end_column"], found["code"]) == (
        2,
        10,
        12,
        "type-mismatch",
    )
    assert found["related"][0]["line"] == 1


def test_sarif(folder):
    (run,) = json.loads(check(folder, ".", "--format", "sarif", status=1))["runs"]
    (result,) = run["results"]
    (rule,) = run["tool"]["driver"]["rules"]
    assert (rule["id"], "another type" in rule["shortDescription"]["text"]) == (result["ruleId"], True)
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "sub/bad%20one.mlir"},
        "region": {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 12},
    }


def test_sarif_escapes_braces(folder):
    log = json.loads(check(folder, "-", "--format", "sarif", text="module {", status=1))
    assert "'{{'" in log["runs"][0]["results"][0]["message"]["text"]
    assert "sarif-2.1.0" in log["$schema"]


def test_control_characters_are_escaped(folder):
    assert "\\x1b[2J" in (printed := check(folder, "-", text='"arith.\\1B[2J"() : () -> ()', status=0))
    assert "\x1b" not in printed


def test_a_terminal_gets_colour(folder):
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "sub"], cwd=folder, stdout=theirs, env=os.environ | {"NO_COLOR": ""})
    assert b"\x1b[1;31merror:" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
