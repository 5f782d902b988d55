"""Asks once for each workspace before its passes are run, since an option of a pass can name a file."""

import asyncio
from pathlib import Path

from lsprotocol import types

from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import workspace_folders
from mlir_lens.programs import ProgramError
from mlir_lens.text.display import printable
from mlir_lens.workspace.answers import earlier_answer, keep_answer
from mlir_lens.workspace.document import Document

_TOPIC = "run-passes"
_YES, _NO = "Run Passes", "Not in This Workspace"


class Consent:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._questions: dict[Path | None, asyncio.Task[bool]] = {}

    async def require(self, document: Document, is_requested: bool) -> None:
        """After a no, only an explicit request asks again. Raises ProgramError without a yes."""
        if self._server.client.is_untrusted:
            raise ProgramError("Passes are run only in a workspace that you trust.")
        folder = self._folder_of(document.path)
        question = self._questions.get(folder)
        if question is None or (is_requested and question.done() and not question.result()):
            asking = self._ask(folder, document.settings.mlir_opt, is_requested)
            question = self._questions[folder] = self._server.in_background(asking)
        # The next save cancels this run, and waits for the same answer.
        if not await asyncio.shield(question):
            raise ProgramError("You have not allowed passes to be run here.")

    def _folder_of(self, path: Path | None) -> Path | None:
        around = [
            folder for folder in workspace_folders(self._server) if path and path.is_relative_to(folder)
        ]
        return max(around, key=lambda folder: len(folder.parts), default=path and path.parent)

    async def _ask(self, folder: Path | None, program: str, is_requested: bool) -> bool:
        known = earlier_answer(_TOPIC, folder) if folder else None
        if known or (known is False and not is_requested):
            return known
        files = f"the files in {folder}" if folder else "unsaved files"
        question = (
            f"mlir-lens: Run the passes that {files} name, with {program}? "
            "Only passes are handed to it, but an option of a pass can read or write a file."
        )
        actions = [types.MessageActionItem(title) for title in (_YES, _NO)]
        # An editor may turn `[text](command:…)` in a folder's name into a link.
        params = types.ShowMessageRequestParams(
            types.MessageType.Info, printable(question).replace("](", "] ("), actions
        )
        answer = await self._server.window_show_message_request_async(params)
        is_yes = answer is not None and answer.title == _YES
        if folder and answer:
            keep_answer(_TOPIC, folder, is_yes)
        return is_yes
