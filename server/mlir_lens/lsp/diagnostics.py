"""Publishes diagnostics. In a large file the errors come at once, and the rest after a pause in typing."""

import asyncio
from typing import Any

from lsprotocol import types

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.ide.findings.verified import verifier_findings
from mlir_lens.lsp import records
from mlir_lens.lsp.lit.running import failure_diagnostics
from mlir_lens.lsp.mlir_opt import SaveVerifier
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.pausing import checkpoint
from mlir_lens.text.buffer import LineChange

_PAUSE_SECONDS = 0.12
_HEAD_START_SECONDS = 0.01
# Up to this size, all findings together take about as long as a keystroke.
_MOST_LINES_IN_ONE_GO = 1000
_SEVERITIES = {"error": 1, "warning": 2, "information": 3, "hint": 4}


def _to_record(server: LensServer, opened: OpenDocument, diagnostic: Diagnostic) -> records.Diagnostic:
    checkpoint()
    span, severity, code, message, related = diagnostic
    record: records.Diagnostic = {
        "range": opened.to_range(span),
        "severity": _SEVERITIES[severity],
        "code": code,
        "message": message,
        "source": "mlir-lens",
    }
    if related and server.client.has_related_information:
        record["relatedInformation"] = [
            {"location": opened.to_location(at), "message": text} for at, text in related
        ]
    return record


def _move(range_: records.Range, change: LineChange) -> bool:
    """Keep the range on its text. False if that is gone."""
    for end in (range_["start"], range_["end"]):
        if end["line"] >= change.old_end:
            end["line"] += change.growth
        elif end["line"] >= change.new_end:
            return False
    return True


class _Publisher:
    """For one document."""

    def __init__(self, server: LensServer, opened: OpenDocument, verifier: SaveVerifier) -> None:
        self._server, self._opened, self._verifier = server, opened, verifier
        self._task: asyncio.Task[Any] | None = None
        self._published: tuple[int | None, list[records.Diagnostic]] | None = None
        # All that is not the verifier's. It stays in view while it is worked out again.
        self._slow: list[records.Diagnostic] = []
        self._is_edited = False

    def follow(self, change: LineChange) -> None:
        self._is_edited = True
        if change.growth:
            self._slow = [record for record in self._slow if _move(record["range"], change)]
            for related in (record.get("relatedInformation", []) for record in self._slow):
                related[:] = [each for each in related if _move(each["location"]["range"], change)]

    def restart(self) -> None:
        if self._task:
            self._task.cancel()
        if self._opened.is_closed:
            self._send([])
        else:
            self._task = self._server.in_background(self._publish())

    async def _publish(self) -> None:
        server, opened = self._server, self._opened
        is_large = len(opened.document.buffer.lines) > _MOST_LINES_IN_ONE_GO
        if is_large and (self._is_edited or self._published is None):
            self._send(await server.run(opened, self._errors, in_background=True) + self._slow)
            await asyncio.sleep(_PAUSE_SECONDS * self._is_edited)
        elif self._published is None:
            # The first findings of a session load much code, which no request should wait behind.
            await asyncio.sleep(_HEAD_START_SECONDS)
        errors, self._slow = await server.run(opened, self._everything, in_background=True)
        self._is_edited = False
        if not is_large or (opened.document.version, errors + self._slow) != self._published:
            self._send(errors + self._slow)

    def _errors(self) -> list[records.Diagnostic]:
        return [_to_record(self._server, self._opened, it) for it in verifier_findings(self._opened.document)]

    def _everything(self) -> tuple[list[records.Diagnostic], list[records.Diagnostic]]:
        from mlir_lens.ide.findings.collect import diagnose

        opened = self._opened
        found = [*diagnose(opened.document), *self._verifier.findings(opened)]
        found += failure_diagnostics(self._server, opened)
        if opened.overlay:
            found = opened.overlay.diagnostics(found)
        quick = {diagnostic[:3] for diagnostic in verifier_findings(opened.document)}
        return (
            [_to_record(self._server, opened, it) for it in found if it[:3] in quick],
            [_to_record(self._server, opened, it) for it in found if it[:3] not in quick],
        )

    def _send(self, found: list[records.Diagnostic]) -> None:
        version = self._opened.document.version
        self._published = version, found
        params = {"uri": self._opened.uri, "version": version, "diagnostics": found}
        self._server.protocol.send_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def register(server: LensServer) -> None:
    publishers: dict[OpenDocument, _Publisher] = {}

    def changed(opened: OpenDocument) -> None:
        if opened not in publishers:
            publishers[opened] = _Publisher(server, opened, verifier)
            opened.on_edit.append(publishers[opened].follow)
        (publishers.pop(opened) if opened.is_closed else publishers[opened]).restart()

    verifier = SaveVerifier(server, publish=changed)
    server.on_change.append(changed)
