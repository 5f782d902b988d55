"""Keeps a hover from waiting for a large function to be read or analysed."""

import asyncio
from collections.abc import Callable
from typing import Any

from mlir_lens.ide.brief_hover import brief_hover, is_large_at, is_unread_at
from mlir_lens.ide.hovers.hover import Hover
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.work import Outdated
from mlir_lens.text.positions import Position

_PATIENCE_SECONDS = 0.08


class Hovers:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        # The full answer to a hover that got a brief one. It goes on, so that the next finds the work done.
        self._preparing: asyncio.Task[Any] | None = None

    async def answer(
        self, opened: OpenDocument, position: Position, full: Callable[[], Hover | None]
    ) -> Hover | None:
        server, document = self._server, opened.document
        if not is_large_at(document, position):
            return await server.run(opened, full)
        if is_unread_at(document, position) and (brief := brief_hover(document, position)):
            if self._preparing is None or self._preparing.done():
                # The client has its answer before this starts.
                self._preparing = server.in_background(self._prepare(opened, full))
            return brief
        version, task = document.version, server.in_background(server.run(opened, full))
        try:
            await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
            if document.version != version:
                raise Outdated
            if task.done() or not (brief := brief_hover(document, position)):
                return await task
            if self._preparing is None or self._preparing.done():
                self._preparing = task
            return brief
        finally:
            if task is not self._preparing:
                task.cancel()

    async def _prepare(self, opened: OpenDocument, full: Callable[[], Hover | None]) -> None:
        await asyncio.sleep(0)
        await self._server.run(opened, full)
