"""Running a test with the real tools, and updating its CHECK lines."""

import threading

import pytest

from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.lit import running
from mlir_lens.ide.lit.trial import trial_of
from mlir_lens.ide.lit.updating import outputs_of, updated_checks
from mlir_lens.programs import ProgramError
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support.command_line import mlir_lens
from support.stdio_client import StdioClient, at

pytestmark = pytest.mark.needs_mlir

SETTINGS = Settings(mlir_opt="mlir-opt-22")
NEVER = threading.Event()
RUN = "// RUN: mlir-opt %s -canonicalize -split-input-file | FileCheck %s\n"
DOUBLE = "func.func @double(%input: i32) -> i32 {\n  %twice = arith.addi %input, %input : i32\n  return %twice : i32\n}\n"
FAILING = f"{RUN}// CHECK-LABEL: @double\n// CHECK: arith.muli %arg0, %arg0\n{DOUBLE}"
TWO_PARTS = f"{FAILING}// -----\n// CHECK-LABEL: @other\nfunc.func private @other()\n"


def run(text, part=None, settings=SETTINGS, path=None):
    document = Document(text, settings, path=path)
    test = running.test_of(document, None if part is None else document.chunks[part])
    return running.run_test(test, document.source.script, NEVER)


def updated(text, name):
    document = Document(text, SETTINGS)
    [(chunk, function)] = [(it, op) for it in document.chunks for op in functions_in(it) if op.symbol == name]
    outputs = outputs_of(running.test_of(document, chunk), NEVER)
    edits = updated_checks(document, function, outputs)
    new = apply_edits(document.buffer, edits)
    trial_of(document, edits).run(NEVER)
    assert run(new).status == "passed", new
    return new


@pytest.fixture(autouse=True)
def scoped_variables(monkeypatch):
    monkeypatch.setenv("FILECHECK_OPTS", "--enable-var-scope")


def test_a_failure_is_on_its_check_line_with_the_output():
    status, [failure], _ = run(TWO_PARTS)
    assert (status, failure.line, failure.nearest) == ("failed", 2, "%0 = arith.addi %arg0, %arg0 : i32")
    assert "return %0" in failure.output
    assert [run(TWO_PARTS, part).status for part in (0, 1)] == ["failed", "passed"]


def test_an_error_of_the_tool_is_on_its_line():
    [failure] = run(TWO_PARTS.replace("private @other", "@other")).failures
    assert (failure.line, "visibility" in failure.message) == (9, True)


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("mlir-opt %s > %t && FileCheck %s < %t", "passed"),
        ("mlir-opt %s -emit-bytecode | mlir-opt -o %t\n// RUN: FileCheck %s --input-file %t", "passed"),
        ("not mlir-opt %s -no-such-pass 2>&1 | not FileCheck %s", "passed"),
        ("mlir-opt %s -no-such-pass || true", "passed"),
        ("not mlir-opt %s", "failed"),
        ("not mlir-opt %s\n// XFAIL: *", "passed"),
        ("mlir-opt %s\n// REQUIRES: gpu", "skipped"),
    ],
)
def test_commands_combine_as_in_lit(lines, status):
    assert run(f"// RUN: {lines}\n// CHECK: arith.addi\n{DOUBLE}").status == status


@pytest.mark.parametrize("command", ["touch {}", "./my-opt %s > {}", "mlir-opt %s > {}", "mlir-opt %library"])
def test_without_lit_only_the_users_tools_run(tmp_path, command):
    with pytest.raises(ProgramError, match="needs lit"):
        run(f"// RUN: {command.format(tmp_path / 'made')}\n")
    assert [*tmp_path.iterdir()] == []


def test_the_users_lit_is_read_in_the_same_way(tmp_path):
    (tmp_path / "lit.cfg.py").write_text(
        "import lit.formats\nconfig.name = 'ours'\nconfig.suffixes = ['.mlir']\nconfig.test_format = lit.formats.ShTest()\n"
        "config.substitutions += [('mlir-opt', 'mlir-opt-22'), ('FileCheck', 'FileCheck-22')]\n"
    )
    outcomes = []
    for text in (FAILING, FAILING.replace("muli", "addi")):
        (tmp_path / "a.mlir").write_text(text)
        outcomes.append(run(text, settings=Settings(lit="lit-22"), path=tmp_path / "a.mlir"))
    [failure] = outcomes[0].failures
    assert (failure.line, "arith.addi" in failure.nearest, outcomes[1].status) == (2, True, "passed")


def test_updated_lines_have_the_users_names():
    lines = """\
// CHECK-LABEL: func.func @double(
// CHECK-SAME:      %[[INPUT:.*]]: i32) -> i32 {
// CHECK-NEXT:    %[[TWICE:.*]] = arith.addi %[[INPUT]], %[[INPUT]] : i32
// CHECK-NEXT:    return %[[TWICE]] : i32
// CHECK-NEXT:  }
"""
    new = updated(TWO_PARTS, "double")
    assert new == RUN + lines + TWO_PARTS[TWO_PARTS.index("func.func @double") :]
    assert updated(new, "double") == new
    assert updated(TWO_PARTS.replace("\n", "\r\n"), "double") == new.replace("\n", "\r\n")


def test_names_survive_bufferization_and_aliases_and_brackets_are_matched():
    text = """\
// RUN: mlir-opt %s -one-shot-bufferize=bufferize-function-boundaries | FileCheck %s
func.func @f(%in: tensor<2x2xf32>, %i: index) -> (tensor<4xf32>, index) { // CHECK: old
  %flat = tensor.collapse_shape %in [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  // CHECK: older
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  return %flat, %next : tensor<4xf32>, index
}
"""
    new = updated(text, "f")
    assert "old" not in new
    assert "%[[FLAT:.*]] = memref.collapse_shape" in new
    assert "%[[NEXT:.*]] = affine.apply #[[$MAP]](%[[I]])" in new
    assert updated(new, "f") == new


def test_lines_below_functions_stay_with_their_own():
    second = DOUBLE.replace("double", "second") + "// CHECK: func @second\n// CHECK: arith.addi\n"
    new = updated(f"{RUN}{DOUBLE}// CHECK: func @double\n// CHECK: arith.muli\n\n{second}", "double")
    assert (new.startswith(f"{RUN}{DOUBLE}// CHECK"), new.endswith(f"\n\n{second}")) == (True, True)


def test_an_update_that_would_break_other_lines_is_refused():
    first = f"// CHECK: func @double(%{{{{.*}}}}: [[TYPE:i32]])\n{DOUBLE}"
    second = f"// CHECK: func @second(%{{{{.*}}}}: [[TYPE]])\n{DOUBLE.replace('double', 'second')}"
    with pytest.raises(ProgramError, match="undefined variable: TYPE"):
        updated(RUN + first + second, "double")


def test_no_variable_is_named_like_a_directive():
    assert "[[CHECK_:" in updated(FAILING.replace("%twice", "%check").replace("%input", "%dry_run"), "double")


def test_runs_that_print_different_things_get_their_own_prefixes():
    runs = "// RUN: mlir-opt %s | FileCheck %s {}\n// RUN: mlir-opt %s -convert-arith-to-llvm | FileCheck %s {}\n"
    flags = "--check-prefixes=CHECK,PLAIN", "--check-prefixes=CHECK,LOWERED"
    new = updated(f"{runs.format(*flags)}// CHECK-LABEL: @double\n{DOUBLE}", "double")
    assert "// LOWERED-NEXT:    %[[TWICE:.*]] = llvm.add" in new
    with pytest.raises(ProgramError, match="a prefix of its own"):
        updated(f"{runs.format('', '')}// CHECK-LABEL: @double\n{DOUBLE}", "double")


LEAKY = f"{RUN}// CHECK-LABEL: @make\nfunc.func private @make() -> memref<4xf32> {{\n  %m = memref.alloc() : memref<4xf32>\n  return %m : memref<4xf32>\n}}\n"


def test_the_command_says_that_check_lines_may_be_outdated():
    assert (
        "may outdate the CHECK lines" in mlir_lens("refactor", "outParams", "-", given=LEAKY.encode()).errors
    )


def execute(client, command):
    return client.request("workspace/executeCommand", {key: command[key] for key in ("command", "arguments")})


def start(client, text, **capabilities):
    literals = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    capabilities |= {"textDocument": {"codeAction": literals}, "workspace": {"applyEdit": True}}
    client.initialize(capabilities, initializationOptions={"tools": {"mlirOpt": "mlir-opt-22"}})
    client.open(text)

    def lenses():
        listed = client.request("textDocument/codeLens", {"textDocument": at(0, 0)["textDocument"]})
        return {it["command"]["title"]: it["command"] for it in listed if "command" in it}

    return lenses


def test_any_editor_runs_a_test_from_a_lens_and_sees_the_failure():
    with StdioClient() as client:
        lenses = start(client, TWO_PARTS)
        assert execute(client, lenses()["Run this part"])["status"] == "passed"
        assert execute(client, lenses()["Run test"])["status"] == "failed"
        [found] = client.notification("textDocument/publishDiagnostics", lambda it: it["diagnostics"])[
            "diagnostics"
        ]
        assert (found["range"]["start"]["line"], "The output has `%0 = arith.addi" in found["message"]) == (
            2,
            True,
        )
        update = lenses()["Update CHECK lines of @double"]
        client.start_request(
            "workspace/executeCommand", {key: update[key] for key in ("command", "arguments")}
        )
        assert "%[[TWICE]]" in str(client.notification("workspace/applyEdit"))


def test_nothing_runs_in_an_untrusted_workspace():
    with StdioClient() as client:
        lenses = start(client, FAILING, experimental={"mlirLensUntrusted": True})
        assert "that you trust" in execute(client, lenses()["Run test"])["error"]


def test_a_refactoring_is_followed_by_a_note():
    with StdioClient() as client:
        start(client, LEAKY)
        place = at(2, 2)
        where = {
            "textDocument": place["textDocument"],
            "range": dict.fromkeys(("start", "end"), place["position"]),
        }
        actions = client.request("textDocument/codeAction", where | {"context": {"diagnostics": []}})
        assert actions[-1]["title"] == "Update CHECK lines of @make"
        execute(client, next(it for it in actions if it["kind"].endswith("outParams"))["command"])
        assert (
            "outdated the CHECK lines of @make" in client.notification("window/showMessageRequest")["message"]
        )
