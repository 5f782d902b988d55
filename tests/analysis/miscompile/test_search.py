"""The warning is given where MLIR 22's output does not do what the program means, and only there."""

import pytest

from mlir_lens.ide.findings.miscompile import miscompile_diagnostics
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG
from support.compiled import OPTIONS, bufferized_by_mlir
from support.interpreter import run
from support.miscompiled import RIGHT, WRONG
from support.programs.mixed import mixed_program


def warnings(text, options=OPTIONS):
    document = Document(text, Settings(forced_options=options))
    return [found.message for found in miscompile_diagnostics(document, document.chunks[0])]


@pytest.mark.parametrize("name", WRONG)
def test_each_kind_is_named(name):
    cause, text = WRONG[name]
    assert any(cause in message for message in warnings(text)), warnings(text)


@pytest.mark.parametrize("name", RIGHT)
def test_near_misses_are_left_alone(name):
    assert warnings(RIGHT[name]) == []


@pytest.mark.needs_mlir
def test_mlir_gets_just_the_wrong_ones_wrong():
    programs = {**RIGHT, **{name: text for name, (_, text) in WRONG.items()}}
    compiled = dict(zip(programs, bufferized_by_mlir([*programs.values()]), strict=True))
    assert [name for name, text in programs.items() if run(text).trap] == []
    assert {name for name, text in programs.items() if not run(compiled[name]).refines(run(text))} == {*WRONG}


def test_the_order_inside_an_unregistered_op_counts():
    text = """func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) {
      "acme.task"() ({
        %s = tensor.splat %x : tensor<4xf32>
        %u = tensor.insert %x into %s[%i] : tensor<4xf32>
        "acme.send"(%u, %s) : (tensor<4xf32>, tensor<4xf32>) -> ()
      }) : () -> ()
      return
    }"""
    (message,) = warnings(text)
    assert "the ops inside acme.task" in message


@pytest.mark.needs_mlir
def test_a_nested_module_gets_no_copies_unless_the_pass_runs_on_it():
    body = """func.func @main() {
      %i = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %t = tensor.splat %one : tensor<4xi32>
      %u = tensor.insert %two into %t[%i] : tensor<4xi32>
      %old = tensor.extract %t[%i] : tensor<4xi32>
      vector.print %old : i32
      return
    }"""
    text = f"module {{ module {{\n{body}\n}} }}"
    (compiled,) = bufferized_by_mlir([text], "")
    assert "memref.copy" not in compiled
    assert "memref.copy" in bufferized_by_mlir([body], "")[0]
    assert ["nested module" in message for message in warnings(text, "")] == [True]
    nested = "// RUN: mlir-opt %s -pass-pipeline='builtin.module(builtin.module(one-shot-bufferize))'\n"
    assert warnings(body, "") == warnings(nested + text, None) == []


def test_copy_before_write_loses_the_other_lanes_too():
    assert warnings(RIGHT["mask in place"], f"{OPTIONS} copy-before-write")


def test_a_function_that_is_refused_is_not_miscompiled():
    assert warnings(WRONG["a yielded constant"][1], "bufferize-function-boundaries") == []


def test_the_warning_follows_an_edit_to_the_callee():
    text = WRONG["one result twice"][1]
    document = Document(text)
    assert [*miscompile_diagnostics(document, document.chunks[0])]
    line = text.splitlines().index("return %t, %t : tensor<4xi32>, tensor<4xi32>")
    document.edit(
        span_on_line(line, 0, len("return %t, %t")), "%o = tensor.splat %k : tensor<4xi32>\nreturn %t, %o"
    )
    assert [*miscompile_diagnostics(document, document.chunks[0])] == []


@pytest.mark.needs_mlir
def test_no_random_program_is_miscompiled_in_silence():
    programs = [mixed_program(seed, size=5) for seed in range(3000 if LONG else 60)]
    pairs = zip(programs, bufferized_by_mlir(programs), strict=True)
    wrong = [text for text, compiled in pairs if compiled and not run(compiled).refines(run(text))]
    assert wrong
    for text in wrong:
        assert warnings(text), text
