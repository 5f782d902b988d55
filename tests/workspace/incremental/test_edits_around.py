"""Edits that change what text elsewhere means."""

import pytest

from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document

SHADOWED = """\
func.func @f(%v: vector<2xf32>, %NAME: f32) -> f32 {
  %pair:2 = vector.to_elements %v : vector<2xf32>
  return %pair#1 : f32
}
"""
NESTED = """\
module attributes {NAME} {
  module {
    func.func @f() {
      0
      return
    }
  }
}
"""
IN_UNKNOWN_OP = """\
NAME {
  func.func private @same(%t: tensor<4xf32>) -> tensor<4xf32> {
    func.return %t : tensor<4xf32>
  }
  func.func @main(%t: tensor<4xf32>) -> tensor<4xf32> {
    %r = func.call @same(%t) : (tensor<4xf32>) -> tensor<4xf32>
    func.return %r : tensor<4xf32>
  }
}
"""


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [(SHADOWED, "pair", "other"), (NESTED, "a.b", "a b"), (IN_UNKNOWN_OP, "module", "foo.module")],
    ids=["a group of results is no longer hidden", "an outer module breaks", "a module becomes unknown"],
)
def test_the_diagnostics_are_those_of_a_fresh_document(text, old, new, caplog):
    document = Document(text.replace("NAME", old))
    all_diagnostics(document)
    document.edit(None, text.replace("NAME", new))
    assert all_diagnostics(document) == all_diagnostics(Document(document.buffer.text))
    assert not caplog.records


def test_a_call_outside_any_function_knows_its_callee():
    text = """\
func.func private @same(%t: tensor<4xf32>) -> tensor<4xf32> {
  return %t : tensor<4xf32>
}
%e = tensor.empty() : tensor<4xf32>
%r = func.call @same(%e) : (tensor<4xf32>) -> tensor<4xf32>
"""
    document = Document(text)
    all_diagnostics(document)
    *_, call = op_records(document)
    assert call["operands"][0]["writes"] is False


def test_a_call_typed_after_a_return():
    text = "func.func @f() {\n  return\n}\n"
    document = Document(text)
    all_diagnostics(document)
    document.edit(None, text.replace("return\n", "return\n  %r = call @g() : () -> i1\n"))
    assert all_diagnostics(document) == all_diagnostics(Document(document.buffer.text))
