"""`mlir-lens refactor`, run as a user runs it."""

import subprocess
import sys

import pytest

T = "memref<4xf32>"
MAKE = "func.func @{0}() -> {1} {{\n  %b = memref.alloc() : {1}\n  return %b : {1}\n}}\n"
MADE = "func.func @{0}(%b: {1}) {{\n  return\n}}\n"
UNSAFE = f"func.func private @outside() -> {T}\n"
TEXT = MAKE.format("f", T) + MAKE.format("g", T) + UNSAFE


def refactor(*arguments, given=b""):
    command = [sys.executable, "-m", "mlir_lens", "refactor", *map(str, arguments)]
    done = subprocess.run(command, input=given, capture_output=True, timeout=60)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.mlir"
    path.write_text(TEXT)
    return path


def test_a_diff_of_standard_input():
    assert refactor("refactor.rewrite.outParams", "-", given=MAKE.format("f", T).rstrip().encode()) == (
        0,
        f"--- -\n+++ -\n@@ -1,4 +1,3 @@\n-func.func @f() -> {T} {{\n-  %b = memref.alloc() : {T}\n"
        f"-  return %b : {T}\n+func.func @f(%b: {T}) {{\n+  return\n }}\n\\ No newline at end of file\n",
        "",
    )


def test_a_diff_leaves_the_file_and_tells_what_it_passed_over(path):
    status, diff, notes = refactor("outParams", path)
    assert (status, diff.count("\n+func.func"), path.read_text()) == (0, 2, TEXT)
    assert notes.startswith(f"{path}:9:1: ") and "only declared" in notes


def test_writing_keeps_the_mark_the_line_ends_the_mode_and_a_link(path):
    def encoded(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    path.write_bytes(encoded(TEXT))
    path.chmod(0o640)
    link = path.with_name("link.mlir")
    link.symlink_to(path)
    assert refactor("outParams", link, "--write")[:2] == (0, "")
    assert path.read_bytes() == encoded(MADE.format("f", T) + MADE.format("g", T) + UNSAFE)
    assert path.stat().st_mode & 0o777 == 0o640 and link.is_symlink()
    assert {*path.parent.iterdir()} == {path, link}


@pytest.mark.parametrize("where", [("--function", "@g"), ("--line", 5)])
def test_one_function_in_a_variant(path, where):
    assert refactor("outParams", path, *where, "--variant", "attribute", "--write") == (0, "", "")
    assert path.read_text() == MAKE.format("f", T) + MADE.format("g", f"{T} {{bufferize.result}}") + UNSAFE


def test_a_refusal_writes_nothing(path):
    status, diff, notes = refactor("outParams", path, "--function", "f", "--function", "outside", "--write")
    assert (status, diff, path.read_text()) == (1, "", TEXT)
    assert "only declared" in notes and "changes nothing in @outside" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inParams", "-"], "there is no refactoring 'inParams'"),
        (["outParams", "-", "--write"], "--write needs a file"),
        (["outParams", "-", "--function", "h"], "there is no function @h"),
    ],
)
def test_a_bad_call(arguments, message):
    status, _, notes = refactor(*arguments)
    assert status == 2 and message in notes
