"""Semantic tokens, for the whole document or a range of lines."""

from lsprotocol import types

from mlir_lens.ide.semantic_tokens import MODIFIERS, TYPES, semantic_tokens
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer


def _tokens(opened: OpenDocument, first: int, last: int) -> Json:
    return {"data": semantic_tokens(opened.document, first, last, opened.encoding)}


def register(server: LensServer) -> None:
    legend = types.SemanticTokensLegend([*TYPES], [*MODIFIERS])

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, legend)
    def full(opened: OpenDocument, _: types.SemanticTokensParams) -> Json:
        return _tokens(opened, 0, opened.document.buffer.end.line)

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, legend)
    def in_range(opened: OpenDocument, params: types.SemanticTokensRangeParams) -> Json:
        return _tokens(opened, *opened.lines_of(params.range))
