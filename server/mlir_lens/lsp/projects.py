"""Loads projects beside the event loop, since that may wait for `llvm-tblgen`."""

import asyncio
from pathlib import Path

from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.workspace.project import Project, find_project_file, load_project

# For so long, requests about a file wait for its project.
_PATIENCE_SECONDS = 1.0


class Projects:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._loads: dict[tuple[Path, str], asyncio.Task[Project]] = {}
        self._awaited: dict[OpenDocument, asyncio.Task[Project]] = {}

    def forget(self) -> None:
        self._loads = {}

    def configure(self, opened: OpenDocument) -> None:
        """Give the document its settings and its project. It keeps its old project until that is loaded."""
        document, settings = opened.document, self._server.settings_for(opened.uri)
        file = find_project_file(document.path)
        if file and (file, settings.tblgen) not in self._loads:
            loading = asyncio.to_thread(load_project, file, settings)
            self._loads[file, settings.tblgen] = self._server.in_background(loading)
        load = self._loads[file, settings.tblgen] if file else None
        self._awaited.pop(opened, None)
        opened.awaits_project = load is not None and not load.done()
        if load is None or load.done():
            document.configure(settings, load.result() if load else load_project(None, settings))
            return
        document.configure(settings, document.project)
        self._awaited[opened] = load
        load.add_done_callback(lambda _: self._loaded(opened, load))
        opened.ready.clear()
        asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, opened.ready.set)

    def _loaded(self, opened: OpenDocument, load: asyncio.Task[Project]) -> None:
        if self._awaited.get(opened) is load:
            del self._awaited[opened]
            opened.awaits_project = False
            if not (opened.is_closed or load.cancelled() or load.exception()):
                opened.document.configure(opened.document.settings, load.result())
                self._server.refresh(opened)
            opened.ready.set()
