"""Publishes a document's diagnostics once typing pauses."""

import asyncio
from typing import Any

from lsprotocol import types

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lsp.mlir_opt import SaveVerifier
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer

_PAUSE_SECONDS = 0.12
_SEVERITIES = {"error": 1, "warning": 2, "information": 3, "hint": 4}


def to_diagnostic(server: LensServer, opened: OpenDocument, diagnostic: Diagnostic) -> Json:
    span, severity, code, message, related = diagnostic
    record = {
        "range": opened.to_range(span),
        "severity": _SEVERITIES[severity],
        "code": code,
        "message": message,
    }
    if related and server.client.has("text_document.publish_diagnostics.related_information"):
        record["relatedInformation"] = [
            {"location": opened.to_location(at), "message": text} for at, text in related
        ]
    return record | {"source": "mlir-lens"}


def register(server: LensServer) -> None:
    pending: dict[str, asyncio.Task[Any]] = {}

    def send(opened: OpenDocument, records: list[Json]) -> None:
        params = {"uri": opened.uri, "version": opened.document.version, "diagnostics": records}
        server.protocol.send_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def collect(opened: OpenDocument) -> list[Json]:
        from mlir_lens.ide.findings.collect import diagnose

        found = [*diagnose(opened.document), *verifier.findings(opened)]
        if opened.overlay:
            found = opened.overlay.diagnostics(found)
        return [to_diagnostic(server, opened, diagnostic) for diagnostic in found]

    async def publish(opened: OpenDocument) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        send(opened, await server.run(opened, lambda: collect(opened)))

    def changed(opened: OpenDocument) -> None:
        if earlier := pending.pop(opened.uri, None):
            earlier.cancel()
        if opened.is_closed:
            send(opened, [])
        else:
            pending[opened.uri] = server.in_background(publish(opened))

    verifier = SaveVerifier(server, publish=changed)
    server.on_change.append(changed)
