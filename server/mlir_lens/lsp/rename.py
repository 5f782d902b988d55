"""Rename, with the reason for a refusal as the request's error."""

from lsprotocol import types

from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare(opened: OpenDocument, params: types.PrepareRenameParams) -> Json | None:
        from mlir_lens.ide.rename import name_to_rename

        span = name_to_rename(opened.document, opened.position(params.position))
        return span and {"range": opened.to_range(span), "placeholder": opened.document.buffer.slice(span)}

    @server.document_feature(types.TEXT_DOCUMENT_RENAME)
    def answer(opened: OpenDocument, params: types.RenameParams) -> records.WorkspaceEdit:
        from mlir_lens.ide.rename import RenameRefused, rename

        try:
            edits = rename(opened.document, opened.position(params.position), params.new_name)
        except RenameRefused as refusal:
            raise RequestFailed(str(refusal)) from None
        return server.workspace_edit(opened, edits)
