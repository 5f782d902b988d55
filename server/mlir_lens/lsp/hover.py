"""textDocument/hover."""

from functools import partial

from lsprotocol import types

from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.markdown import to_plain
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer


def to_markup(server: LensServer, markdown: str, formats: str) -> Json:
    """`formats` is the path of the capability that lists the client's formats for this feature."""
    if server.client.lists(formats, types.MarkupKind.Markdown):
        return {"kind": "markdown", "value": markdown}
    return {"kind": "plaintext", "value": to_plain(markdown)}


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_HOVER)
    def answer(opened: OpenDocument, params: types.HoverParams) -> Json | None:
        # VS Code puts the diagnostics at a place into the same box as its hover.
        is_vscode = server.client.has("experimental.mlirLensViews")
        describe = opened.overlay.hover if opened.overlay else partial(hover, opened.document)
        found = describe(opened.position(params.position), beside_diagnostics=is_vscode)
        if found is None:
            return None
        contents = to_markup(server, found.markdown, "text_document.hover.content_format")
        return {"contents": contents, "range": opened.to_range(found.span)}
