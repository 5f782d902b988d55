"""Bufferizes fixtures."""

from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support.refactoring import fixture

BOUNDARIES = "bufferize-function-boundaries allow-unknown-ops"
# Short types and no alignment, to keep fixtures legible.
PLAIN = (
    f"{BOUNDARIES} buffer-alignment=0 function-boundary-type-conversion=identity-layout-map "
    "unknown-type-conversion=identity-layout-map"
)


def view(text, options=PLAIN, copy_op=None):
    return bufferized(Document(fixture(text), Settings(forced_options=options, copy_op=copy_op)))


def rewritten(text, options=PLAIN, copy_op=None):
    result = view(text, options, copy_op)
    assert not result.failure, result.failure
    return result.text
