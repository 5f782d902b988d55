"""Folding ranges, selection ranges and formatting."""

from lsprotocol import types

from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer

_WIDEST_STEP = 32
# Some JSON readers refuse deep nesting.
_MOST_SELECTIONS = 100


def _formatted(
    server: LensServer, opened: OpenDocument, options: types.FormattingOptions, first: int, last: int
) -> list[records.TextEdit]:
    from mlir_lens.ide.formatting.document import format_lines
    from mlir_lens.ide.formatting.indentation import Style

    style = Style(min(max(options.tab_size, 1), _WIDEST_STEP), not options.insert_spaces)
    edits, declined = format_lines(opened.document, style, first, last)
    if declined:
        server.warn(declined)
    return opened.to_text_edits(edits)


def _selection(opened: OpenDocument, position: types.Position) -> Json:
    from mlir_lens.ide.selection import selections

    nested: Json = {}
    for span in reversed(selections(opened.document, opened.position(position))[:_MOST_SELECTIONS]):
        nested = {"range": opened.to_range(span)} | ({"parent": nested} if nested else {})
    return nested


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def folding(opened: OpenDocument, _: types.FoldingRangeParams) -> list[Json]:
        from mlir_lens.ide.folding import folds

        return [
            {"startLine": first, "endLine": last} | ({"kind": kind} if kind else {})
            for first, last, kind in folds(opened.document, server.client.most_folds)
        ]

    @server.document_feature(types.TEXT_DOCUMENT_SELECTION_RANGE)
    def selection(opened: OpenDocument, params: types.SelectionRangeParams) -> list[Json]:
        return [_selection(opened, position) for position in params.positions]

    @server.document_feature(types.TEXT_DOCUMENT_FORMATTING)
    def format_document(
        opened: OpenDocument, params: types.DocumentFormattingParams
    ) -> list[records.TextEdit]:
        return _formatted(server, opened, params.options, 0, opened.document.buffer.end.line)

    @server.document_feature(types.TEXT_DOCUMENT_RANGE_FORMATTING)
    def format_range(
        opened: OpenDocument, params: types.DocumentRangeFormattingParams
    ) -> list[records.TextEdit]:
        return _formatted(server, opened, params.options, *opened.lines_of(params.range))
