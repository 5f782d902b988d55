"""Semantic tokens, for the whole document or a range of lines."""

from lsprotocol import types

from mlir_lens.ide.semantic_tokens import MODIFIERS, TYPES, semantic_tokens
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer


def _tokens(opened: OpenDocument, first: int, last: int) -> records.SemanticTokens:
    return {"data": semantic_tokens(opened.document, first, last, opened.encoding)}


def register(server: LensServer) -> None:
    legend = types.SemanticTokensLegend([*TYPES], [*MODIFIERS])

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, legend)
    def full(opened: OpenDocument, _: types.SemanticTokensParams) -> records.SemanticTokens | None:
        # With no answer here, an editor goes on asking for the lines that it shows.
        return None if opened.document.is_long_dump else _tokens(opened, 0, opened.document.buffer.end.line)

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, legend)
    def in_range(opened: OpenDocument, params: types.SemanticTokensRangeParams) -> records.SemanticTokens:
        return _tokens(opened, *opened.lines_of(params.range))
