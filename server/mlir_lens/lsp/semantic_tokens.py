"""Semantic tokens, for the whole document or a range of lines."""

from lsprotocol import types

from mlir_lens.analysis.steps import Steps
from mlir_lens.ide.semantic_tokens import MODIFIERS, TYPES, semantic_tokens
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer


def _tokens(opened: OpenDocument, first: int, last: int) -> Steps[Json]:
    return {"data": (yield from semantic_tokens(opened.document, first, last, opened.encoding))}


def register(server: LensServer) -> None:
    legend = types.SemanticTokensLegend([*TYPES], [*MODIFIERS])

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, legend)
    def full(opened: OpenDocument, _: types.SemanticTokensParams) -> Steps[Json]:
        return (yield from _tokens(opened, 0, opened.document.buffer.end.line))

    @server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, legend)
    def in_range(opened: OpenDocument, params: types.SemanticTokensRangeParams) -> Steps[Json]:
        return (yield from _tokens(opened, *opened.lines_of(params.range)))
