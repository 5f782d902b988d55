from textwrap import dedent

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document
from support import mlir_opt

FAULTY = "%y = arith.addi %x, %nowhere : i32"


def check(text, *wanted):
    assert [f"{it.severity} {it.code}" for it in all_diagnostics(Document(dedent(text)))] == [*wanted]


def in_function(body):
    return f"func.func @f(%x: i32) {{\n{body}\nreturn\n}}\n"


@pytest.mark.parametrize(
    "body",
    [
        FAULTY + " // expected-error {{undeclared}}",
        "// expected-error@+1 {{undeclared}}\n" + FAULTY,
        "// expected-error @+3{{undeclared}}\n\n\n" + FAULTY,
        FAULTY + "\n// expected-error @-1 {{undeclared}}",
        "// expected-error @below {{undeclared}}\n// expected-note @unknown {{x}}\n" + FAULTY,
        FAULTY + "\n// expected-note @above {{x}}\n// expected-error-re @above {{un{{.*}}ed}}",
        "// expected-error @below {{undeclared}}\n" + FAULTY.replace(", ", ",\n"),
    ],
)
def test_an_expected_error_is_a_hint(body):
    check(in_function(body), "hint undefined-value")


@pytest.mark.parametrize(
    "comment", ["expected-error @+2 {{x}}", "expected-warning @+1 {{x}}", "expected-error"]
)
def test_other_comments_excuse_nothing(comment):
    check(in_function(f"// {comment}\n{FAULTY}"), "error undefined-value")


def test_an_expectation_on_the_loop_covers_its_yield():
    loop = "// expected-error @below {{x}}\nscf.for %i = %x to %x step %x : i32 {\nscf.yield %i : i32\n}"
    check(in_function(loop), "hint yield-mismatch")


def test_what_mlir_never_reaches_is_information():
    text = "func.func @f(%x: f32) {\n// expected-error @+1 {{x}}\n%a = arith.addi %x, %x : f32\n%b = arith.constant 1 : i32\n}"
    check(text, "hint type-constraint", "information missing-terminator")


def test_unexpected_errors_stay_errors():
    expected = in_function(FAULTY + " // expected-error {{x}}")
    check(f"{expected}// -----\n{in_function(FAULTY)}", "hint undefined-value", "error undefined-value")
    verified = "%a = arith.addf %x, %x : i32 // expected-error {{x}}\n"
    check(in_function(verified + FAULTY), "hint type-constraint", "error undefined-value")


def test_chunks_are_independent_unless_the_test_runs_as_a_whole():
    text = (
        "!t = i32\nfunc.func private @g()\n// -----\nfunc.func @f(%x: !t) {\ncall @g() : () -> ()\nreturn\n}"
    )
    check(text, "error undefined-alias", "error undefined-symbol")
    check(
        "// RUN: mlir-opt %s \\\n// RUN: -split-input-file\n" + text,
        "error undefined-alias",
        "error undefined-symbol",
    )
    check("// RUN: mlir-opt %s\n" + text)


def test_the_files_of_split_file_are_apart():
    check(
        "//--- a.c\nint main() { return 0; }\n//--- a.mlir\nfunc.func private @f()\n//--- b.mlir\nfunc.func private @f()"
    )


DUMP = """\
    Loading model {attempt 1
    // -----// IR Dump After CSE (cse) //----- //
    func.func @f(%m: memref<4xf32, #layout>) {
      call @elsewhere() : () -> ()
    [debug] visiting the call
      return
    }

    input.mlir:3:8: warning: something odd
      %0 = arith.addi %a, %b : i32
           ^
    // -----// IR Dump After CSE (cse) ('gpu.func' operation: @k) //----- //
    gpu.func @k() {
      gpu.return
    }
"""


def test_a_dump_has_no_false_error():
    check(DUMP)


def test_a_dump_of_invalid_ir_has_its_error():
    check(DUMP.replace("gpu.return", "gpu.return %lost : i32"), "error undefined-value")


@pytest.mark.needs_mlir
def test_a_real_dump_has_no_error():
    text = "func.func private @g(memref<4xf32>)\nfunc.func @f(%m: memref<4xf32>) {\nlinalg.abs ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)\ncall @g(%m) : (memref<4xf32>) -> ()\nreturn\n}"
    passes = "builtin.module(func.func(convert-linalg-to-loops,convert-scf-to-cf),convert-to-llvm)"
    done = mlir_opt(text, f"--pass-pipeline={passes}", "--mlir-print-ir-after-all", "--mlir-timing")
    assert done.stderr.count("IR Dump") > 2
    check(done.stderr + done.stdout)
