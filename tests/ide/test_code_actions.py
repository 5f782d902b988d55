import pytest

from mlir_lens.ide.code_actions import built_action, code_actions
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import ROOT
from support.cursor import open_at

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


def test_a_quick_fix_is_not_listed_again_as_a_refactoring():
    text = (ROOT / "examples/tour.mlir").read_text()
    document, cursor = open_at(text.replace("%ab = ", "%ab = $0"))

    def kinds(only):
        listed = code_actions(document, cursor, only)
        return [it.kind for it in listed if it.title.startswith("Give this op its own linalg.fill (")]

    assert kinds(None) == ["quickfix.removeCopy"]
    assert kinds(["refactor"]) == ["refactor.rewrite.ownDestination"]
