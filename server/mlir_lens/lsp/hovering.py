"""Keeps a hover from waiting for a large function to be read or analysed."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from mlir_lens.ide.brief_hover import brief_hover, is_large_at, is_unread_at
from mlir_lens.ide.hovers.hover import Hover
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.work import Outdated
from mlir_lens.text.positions import Position

_PATIENCE_SECONDS = 0.06


class _Late(NamedTuple):
    """The full answer to a hover that got a brief one. It goes on, for the next hover to find."""

    opened: OpenDocument
    revision: int
    task: asyncio.Task[Hover | None]

    def answer_at(self, opened: OpenDocument, position: Position) -> Hover | None:
        task = self.task
        if self[:2] != (opened, opened.document.revision) or not task.done() or task.cancelled():
            return None
        found = None if task.exception() else task.result()
        return found if found and found.span.start <= position < found.span.end else None


class Hovers:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._late: _Late | None = None
        server.on_change.append(self._drop_late)

    def _drop_late(self, opened: OpenDocument) -> None:
        if self._late and self._late.opened is opened and (opened.is_closed or self._late.task.done()):
            self._late = None

    async def answer(
        self, opened: OpenDocument, position: Position, full: Callable[[], Hover | None]
    ) -> Hover | None:
        server, document = self._server, opened.document
        if not is_large_at(document, position):
            return await server.run(opened, full)
        if self._late and (found := self._late.answer_at(opened, position)):
            self._late = None
            return found
        # Once reading is under way, it may well end within the time that a hover can wait.
        is_under_way = self._late is not None and self._late.opened is opened and not self._late.task.done()
        version, is_unread = document.version, not is_under_way and is_unread_at(document, position)
        task = server.in_background(self._run(opened, version, full, after_answering=is_unread))
        try:
            if not is_unread:
                await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
            if task.done():
                return task.result()
            if document.version != version:
                raise Outdated
            if self._late is None or self._late.task.done():
                self._late = _Late(opened, document.revision, task)
            return brief_hover(document, position)
        finally:
            if not (self._late and self._late.task is task):
                task.cancel()

    async def _run(
        self,
        opened: OpenDocument,
        version: int | None,
        full: Callable[[], Hover | None],
        after_answering: bool,
    ) -> Hover | None:
        if after_answering:
            await asyncio.sleep(0)
        if opened.document.version != version:
            raise Outdated
        return await self._server.run(opened, full)
