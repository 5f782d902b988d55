"""textDocument/hover."""

from functools import partial

from lsprotocol import types

from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.markdown import to_plain
from mlir_lens.lsp import records
from mlir_lens.lsp.hovering import Hovers
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer


def to_markup(markdown: str, has_markdown: bool) -> records.MarkupContent:
    if has_markdown:
        return {"kind": "markdown", "value": markdown}
    return {"kind": "plaintext", "value": to_plain(markdown)}


def register(server: LensServer) -> None:
    hovers = Hovers(server)

    @server.document_feature(types.TEXT_DOCUMENT_HOVER)
    async def answer(opened: OpenDocument, params: types.HoverParams) -> records.Hover | None:
        # VS Code puts the diagnostics at a place into the same box as its hover.
        is_vscode = server.client.has_views
        describe = opened.overlay.hover if opened.overlay else partial(hover, opened.document)
        position = opened.position(params.position)
        found = await hovers.answer(
            opened, position, lambda: describe(position, beside_diagnostics=is_vscode)
        )
        if found is None:
            return None
        contents = to_markup(found.markdown, server.client.has_markdown_hovers)
        return {"contents": contents, "range": opened.to_range(found.span)}
