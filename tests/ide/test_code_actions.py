import pytest

from mlir_lens.ide.code_actions import built_action, code_actions
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings

PADDING = """\
func.func @pad(%row: tensor<8xf32>, %zero: f32) -> tensor<8xf32> {
  %part = tensor.empty() : tensor<2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
  %padded = tensor.insert_slice %zeros into %row[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %padded : tensor<8xf32>
}
"""


@pytest.mark.parametrize(
    ("only", "kind"), [(None, "refactor.rewrite.eliminateEmpty"), (["quickfix"], "quickfix.removeCopy")]
)
def test_a_copy_lists_the_refactoring_of_another_line_that_removes_it(only, kind):
    document, at_copy = Document(PADDING, Settings()), Position(3, 14)
    [listed] = code_actions(document, at_copy, only)
    assert listed.kind == kind
    edited = apply_edits(document.buffer, built_action(document, at_copy, listed.key).edits)
    assert "%part = tensor.extract_slice %row[0] [2] [1]" in edited
