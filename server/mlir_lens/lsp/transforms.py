"""The commands that preview and apply a transform script, and the lenses that call them."""

from mlir_lens.lsp import records
from mlir_lens.lsp.applying import apply_edits
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.refactor.transform.sequences import is_entry_point, sequences_in
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position

_PREVIEW = "mlir-lens.previewTransform"
_APPLY = "mlir-lens.applyTransform"


def transform_lenses(server: LensServer, opened: OpenDocument) -> list[records.CodeLens]:
    """Only our own extension can show a preview."""
    commands = [("Preview", "mlirLens.previewTransform")] * server.client.has_views + [("Apply", _APPLY)]
    chunks = opened.document.chunks_in_sight
    sequences = (op for chunk in chunks for op in sequences_in(chunk) if is_entry_point(op))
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
        for title, command in commands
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
    async def apply(opened: OpenDocument, position: Position) -> Json | None:
        from mlir_lens.refactor.transform.running import script_edits

        def edits() -> tuple[str, list[TextEdit]]:
            if found := script_edits(opened.document, position):
                return "Apply the transform script", found
            raise Declined("The script changes nothing.")

        try:
            await apply_edits(server, opened, lambda: server.run(opened, edits))
        except (Declined, RequestFailed) as refusal:
            reason = refusal.message if isinstance(refusal, RequestFailed) else str(refusal)
            # Only our own extension shows what a lens's command returns.
            if not server.client.has_views:
                server.warn(reason)
            return {"error": reason}
        return None
