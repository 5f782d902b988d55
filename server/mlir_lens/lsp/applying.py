"""Sends edits to the client. None lands on a text that it was not made for, and a dropped one says so."""

import asyncio
from collections.abc import Awaitable, Callable

from lsprotocol import types

from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.lsp.work import Outdated
from mlir_lens.text.edits import TextEdit

FILE_CHANGED = "The file changed in the meantime, so the edit was not made."


async def apply_edits(
    server: LensServer, opened: OpenDocument, make: Callable[[], Awaitable[tuple[str, list[TextEdit]]]]
) -> None:
    """`make` gives a label and the edits. Raises RequestFailed with the reason if they are not sent."""
    if not server.client.applies_edits:
        raise RequestFailed("This editor does not take edits from the server.")
    # As after a double click: until the client has answered, we do not know which text it has.
    if opened.is_being_edited:
        raise RequestFailed("Another edit is being made to this file, so this one was not.")
    opened.is_being_edited, is_sent = True, False
    try:
        label, edits = await make()
        params = {"label": label, "edit": server.workspace_edit(opened, edits)}
        answer = asyncio.wrap_future(
            server.workspace_apply_edit(
                server.protocol.converter.structure(params, types.ApplyWorkspaceEditParams)
            )
        )
        server.in_background(_await_answer(server, opened, answer))
        is_sent = True
    except Outdated:
        raise RequestFailed(FILE_CHANGED) from None
    finally:
        opened.is_being_edited = is_sent


async def _await_answer(
    server: LensServer, opened: OpenDocument, answer: Awaitable[types.ApplyWorkspaceEditResult | None]
) -> None:
    try:
        if (result := await answer) and not result.applied:
            server.warn(
                f"The editor did not make the edit: {result.failure_reason or 'the file has changed'}."
            )
    finally:
        opened.is_being_edited = False
