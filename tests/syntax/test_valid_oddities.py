"""Valid text that looks broken."""

import subprocess

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document

VALID = [
    '"a.b"() {x = #foo.url<https://x>} : () -> ()',
    '"a.b"() {x = !foo<p<a>//b>, y = #foo.q<//>} : () -> () // {',
    '"a.b"() {x = #foo.a<b, // c\n d>} : () -> ()',
    '#a = #foo.url<https://x>\n"a.b"() {x = #a} : () -> ()',
    "func.func @f(%a: !foo.p<a//b>) -> !foo.p<a//b> {\n  return %a : !foo.p<a//b>\n}",
    "func.func private @f(tensor<4x // a > b\nf32>)",
    "llvm.func @later() attributes {cold_path} {}",
    "llvm.mlir.global external @g() : i32 {}",
    "#m = affine_map<() -> ()>\n// ----------\nmodule attributes {a.b = #m} {\n// ------\n}",
    "// RUN: mlir-opt %s\nmodule {\n// -----\n}",
]


@pytest.mark.parametrize("text", VALID)
def test_it_has_no_error(text):
    assert all_diagnostics(Document(text)) == []


@pytest.mark.needs_mlir
@pytest.mark.parametrize("text", VALID)
def test_mlir_accepts_it(text):
    subprocess.run(["mlir-opt-22", "--allow-unregistered-dialect"], input=text.encode(), check=True)


def test_an_empty_body_with_arguments_is_still_an_error():
    [found] = all_diagnostics(Document("llvm.func @f(%a: i32) {}"))
    assert found.code == "missing-terminator"
