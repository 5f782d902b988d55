"""Offers to import a workspace's own dialects when a file uses one, and does so on request."""

import asyncio
from pathlib import Path

from lsprotocol import types

from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import workspace_folders
from mlir_lens.syntax.lexical import pattern
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.positions import Position
from mlir_lens.workspace.answers import earlier_answer, keep_answer
from mlir_lens.workspace.document import Document

_DIALECT_OF_OP = pattern(r'[ \t]{0,200}(?:%[^=]{1,200}= *)?"?([a-z]\w{0,99})\.\w')
# Enough to tell, and the tree of a large file need not be read for it.
_LINES_SEARCHED = 500
_TOPIC = "import-dialects"
_YES, _NEVER = "Import", "Never for this folder"


def _unknown_dialects(document: Document) -> set[str]:
    names = {
        found[1] for found in map(_DIALECT_OF_OP.match, document.buffer.lines[:_LINES_SEARCHED]) if found
    }
    return {name for name in names if not document.project.catalog.knows_dialect(name)}


class _Importer:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._defined: dict[Path, asyncio.Task[set[str]]] = {}
        self._asked: set[Path] = set()

    def _folder(self, document: Document) -> Path | None:
        """Where the mlir-lens.toml that applies is, or would be."""
        if document.project.file:
            return document.project.file.parent
        above = document.path.parents if document.path else ()
        return next((folder for folder in above if folder in workspace_folders(self._server)), None)

    def notice(self, opened: OpenDocument) -> None:
        document = opened.document
        if document.revision or opened.is_closed or not self._server.client.asks_the_user:
            return
        if (unknown := _unknown_dialects(document)) and (folder := self._folder(document)):
            self._server.in_background(self._offer(opened, folder, unknown))

    async def _offer(self, opened: OpenDocument, folder: Path, unknown: set[str]) -> None:
        from mlir_lens.dialects.user.discovery import dialects_defined_in

        if earlier_answer(_TOPIC, folder) is False:
            return
        if folder not in self._defined:
            self._defined[folder] = asyncio.create_task(asyncio.to_thread(dialects_defined_in, folder))
        names = unknown & await self._defined[folder]
        if not names or folder in self._asked:
            return
        self._asked.add(folder)
        message = (
            f"mlir-lens: This project's .td files define {shortened(', '.join(sorted(names)))}. Import its "
            "dialects, for their types, effects and documentation? That writes mlir-lens.toml."
        )
        actions = [types.MessageActionItem(title) for title in (_YES, _NEVER)]
        answer = await self._server.window_show_message_request_async(
            types.ShowMessageRequestParams(types.MessageType.Info, message, actions)
        )
        if answer and answer.title == _NEVER:
            keep_answer(_TOPIC, folder, False)
        elif answer and (failure := await self.run(opened)):
            self._server.warn(failure["error"])

    async def run(self, opened: OpenDocument) -> Json | None:
        """The new file is noticed as any change to it is."""
        from mlir_lens.dialects.table import TableError
        from mlir_lens.workspace.project_setup import set_up_dialects

        folder = self._folder(opened.document)
        if folder is None:
            return {"error": "Open the project's folder first, or run `mlir-lens dialect init` in it."}
        try:
            summary, *skipped = await asyncio.to_thread(
                set_up_dialects, folder, opened.document.settings.tblgen
            )
        except TableError as error:
            return {"error": printable(f"{folder}: {error}")}
        except OSError as error:
            return {"error": printable(f"{error.filename or folder}: {error.strerror}")}
        shown = types.ShowMessageParams(types.MessageType.Info, f"mlir-lens: {printable(summary)}")
        self._server.window_show_message(shown)
        if skipped:
            self._server.warn(printable(shortened("; ".join(skipped), 1000)))
        return None


def register(server: LensServer) -> None:
    importer = _Importer(server)
    server.on_change.append(importer.notice)

    @server.document_command("mlir-lens.importDialects")
    async def import_dialects(opened: OpenDocument, _: Position) -> Json | None:
        return await importer.run(opened)
