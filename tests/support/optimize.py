"""Runs `optimize` on a text."""

from mlir_lens.refactor.gate import Gate
from mlir_lens.refactor.optimize.program import Request, optimize
from mlir_lens.rewrite.edits import rewritten_pieces
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support.compiled import OPTIONS


def optimized(text, options=OPTIONS, **request):
    """The new text, and the report."""
    document = Document(text, Settings(forced_options=options))
    gate = Gate(document)
    report = optimize(gate, document.chunks[0].module, Request(**request))
    return "".join(rewritten_pieces(gate.rewriter)), report
