"""The commands that preview and apply a transform script, and the lenses that call them."""

from lsprotocol import types

from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.refactor.transform.sequences import is_entry_point, sequences_in
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.positions import Position

_PREVIEW = "mlir-lens.previewTransform"
_APPLY = "mlir-lens.applyTransform"
_VIEWS = "experimental.mlirLensViews"


def transform_lenses(server: LensServer, opened: OpenDocument) -> list[Json]:
    preview = "mlirLens.previewTransform" if server.client.has(_VIEWS) else _PREVIEW
    sequences = (op for chunk in opened.document.chunks for op in sequences_in(chunk) if is_entry_point(op))
    return [
        {
            "range": opened.to_range(span),
            "command": {
                "title": title,
                "command": command,
                "arguments": [{"uri": opened.uri, "position": opened.to_position(span.start)}],
            },
        }
        for span in map(name_span, sequences)
        for title, command in (("Preview", preview), ("Apply", _APPLY))
    ]


def register(server: LensServer) -> None:
    @server.document_command(_PREVIEW)
    def preview(opened: OpenDocument, position: Position) -> Json:
        from mlir_lens.refactor.transform.running import transformed

        try:
            return {"text": transformed(opened.document, position).text}
        except Declined as refusal:
            return {"error": str(refusal)}

    @server.document_command(_APPLY)
    def apply(opened: OpenDocument, position: Position) -> Json | None:
        from mlir_lens.refactor.transform.running import transformed
        from mlir_lens.text.differences import edits_between

        try:
            if not server.client.has("workspace.apply_edit"):
                raise Declined("This editor does not take edits from the server.")
            edits = [*edits_between(opened.document.buffer, transformed(opened.document, position))]
            if not edits:
                raise Declined("The script changes nothing.")
        except Declined as refusal:
            # Only our own extension shows what a lens's command returns.
            if not server.client.has(_VIEWS):
                server.warn(str(refusal))
            return {"error": str(refusal)}
        params = {"label": "Apply the transform script", "edit": server.workspace_edit(opened, edits)}
        server.workspace_apply_edit(
            server.protocol._converter.structure(params, types.ApplyWorkspaceEditParams)
        )
        return None
