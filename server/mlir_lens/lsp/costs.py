"""Inlay hints, and the commands about copies and options."""

from lsprotocol import types

from mlir_lens.ide.costs.hints import Hint, inlay_hints, next_copy
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.text.positions import Position


def _to_hint(opened: OpenDocument, hint: Hint) -> records.InlayHint:
    record: records.InlayHint = {"position": opened.to_position(hint.position), "label": hint.label}
    if hint.is_type:
        return record | {"kind": types.InlayHintKind.Type.value}
    return record | {"tooltip": hint.tooltip, "paddingLeft": True}


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def hints(opened: OpenDocument, params: types.InlayHintParams) -> list[records.InlayHint]:
        span = opened.span(params.range)
        found = opened.overlay.hints(span) if opened.overlay else inlay_hints(opened.document, span)
        return [_to_hint(opened, hint) for hint in found]

    @server.document_command("mlir-lens.nextCopy")
    def find_next_copy(opened: OpenDocument, position: Position) -> records.Range | None:
        overlay = opened.overlay
        span = (
            overlay.next_copy(position)
            if overlay and overlay.outcome
            else next_copy(opened.document, position)
        )
        return span and opened.to_range(span)

    @server.document_command("mlir-lens.options")
    def options(opened: OpenDocument, position: Position) -> Json:
        document = opened.document
        request = document.choice(document.source.chunk_at(position.line)).request
        record: Json = {"options": request.text, "source": request.origin, "description": request.description}
        return record if request.line is None else record | {"line": request.line}
