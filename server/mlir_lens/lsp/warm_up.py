"""Does once, at start-up, the work that every first file would otherwise wait for."""

from lsprotocol import types

from mlir_lens.ide.findings.verified import verifier_findings
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.lsp.server import LensServer
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document

_FIRST_MESSAGES = (
    types.DidOpenTextDocumentNotification,
    types.DidChangeTextDocumentNotification,
    types.HoverRequest,
)
# Reading and analysing this loads the grammar and the dialects that nearly all files use.
_SAMPLE = """\
module {
  func.func @f(%t: tensor<1xf32>, %m: memref<f32>, %p: i1) -> tensor<1xf32> {
    %c = arith.constant dense<0.0> : tensor<1xf32>
    %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%c : tensor<1xf32>) {
    ^bb0(%x: f32):
      %y = memref.load %m[] : memref<f32>
      %z = math.exp %y : f32
      linalg.yield %z : f32
    } -> tensor<1xf32>
    scf.if %p {
      %e = tensor.empty() : tensor<1xf32>
    }
    return %r : tensor<1xf32>
  }
}
"""


def register(server: LensServer) -> None:
    for message in _FIRST_MESSAGES:
        server.protocol.converter.get_structure_hook(message)
    document = Document(_SAMPLE)
    hover(document, Position(3, 5))
    list(verifier_findings(document))
