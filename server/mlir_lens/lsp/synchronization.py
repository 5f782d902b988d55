"""Keeps documents, settings and project files in step with the client."""

import asyncio
import gc
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from mlir_lens.lsp.client import Client
from mlir_lens.lsp.lifetime import exit_with
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.project_watch import watch_projects
from mlir_lens.lsp.server import LensServer, log
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import PROJECT_FILE, Project, find_project_file, load_project
from mlir_lens.workspace.settings import Settings, read_settings

_SECTION = "mlirLens"


def path_of(uri: str) -> Path | None:
    try:
        path = to_fs_path(uri) if uri.startswith("file:") else None
    except ValueError:
        return None
    return Path(path) if path else None


def workspace_folders(server: LensServer) -> list[Path]:
    uris = [*server.workspace.folders] or [server.workspace.root_uri or ""]
    return [path for uri in uris if (path := path_of(uri))]


class _Synchronizer:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._projects: dict[tuple[Path | None, str], Project] = {}
        self._collection: asyncio.TimerHandle | None = None

    def initialize(self, params: types.InitializeParams) -> None:
        self._server.client = Client(params.capabilities)
        self._take_settings(params.initialization_options)
        exit_with(params.process_id)

    def initialized(self, _: types.InitializedParams) -> None:
        server = self._server
        server.in_background(watch_projects(server, self.reload))
        if server.client.has("workspace.did_change_watched_files.dynamic_registration"):
            names = (PROJECT_FILE, "*.td", "*.mlir-lens.json")
            watchers = {"watchers": [{"globPattern": f"**/{name}"} for name in names]}
            registration = types.Registration(
                "project-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers
            )
            server.client_register_capability(types.RegistrationParams([registration]))

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        server, item = self._server, params.text_document
        path, settings = path_of(item.uri), server.settings_for(item.uri)
        document = Document(item.text, settings, self._project(path, settings), path)
        document.uri, document.version = item.uri, item.version
        if earlier := server.documents.get(item.uri):
            earlier.is_closed = True
        server.documents[item.uri] = OpenDocument(document, server.encoding)
        self._announce(server.documents[item.uri])

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if opened := self._server.documents.get(params.text_document.uri):
            for change in params.content_changes:
                ranged = isinstance(change, types.TextDocumentContentChangePartial)
                self._edit(opened, opened.span(change.range) if ranged else None, change.text)  # type: ignore[union-attr]
            opened.document.version = params.text_document.version
            self._announce(opened)

    def _edit(self, opened: OpenDocument, span: Span | None, text: str) -> None:
        try:
            opened.document.edit(span, text)
        except Exception:
            # The text is changed before the tree, so it is still right.
            log.exception("Reading an edit failed; reading the whole file again")
            opened.document.read_afresh()

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if opened := self._server.documents.get(params.text_document.uri):
            for listener in self._server.on_save:
                listener(opened)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if opened := self._server.documents.pop(params.text_document.uri, None):
            opened.is_closed = True
            self._announce(opened)
            # A tree is full of cycles and the collector runs rarely, so the text would stay for long.
            self._collection = self._collection or asyncio.get_running_loop().call_later(1, self._collect)

    def _collect(self) -> None:
        self._collection = None
        gc.collect()

    def configured(self, params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and _SECTION in params.settings:
            self._reconfigure([params.settings[_SECTION]])
        elif self._server.client.has("workspace.configuration"):
            # Such a client only says that something changed, and waits to be asked.
            asked = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
            self._server.workspace_configuration(
                asked, lambda found: self._reconfigure(filter(None, found or ()))
            )

    def _reconfigure(self, sections: Iterable[Any]) -> None:
        for section in sections:
            self._take_settings(section)
            self.reload()

    def reload(self, _: object = None) -> None:
        server = self._server
        self._projects = {}
        for opened in server.documents.values():
            settings = server.settings_for(opened.uri)
            opened.document.configure(settings, self._project(opened.document.path, settings))
        server.refresh(*server.documents.values())

    def _take_settings(self, section: Any) -> None:
        self._server.settings, problems = read_settings(section)
        self._server.scoped_settings = {}
        scoped = section.get("scoped") if isinstance(section, dict) else None
        for uri, own in scoped.items() if isinstance(scoped, dict) else ():
            self._server.scoped_settings[uri], own_problems = read_settings(own)
            problems += own_problems
        for problem in dict.fromkeys(problems):
            self._server.warn(f"the setting {_SECTION}.{problem}; it is not used")

    def _project(self, path: Path | None, settings: Settings) -> Project:
        file = find_project_file(path)
        if (key := (file, settings.tblgen)) not in self._projects:
            self._projects[key] = load_project(file, settings)
        return self._projects[key]

    def _announce(self, opened: OpenDocument) -> None:
        for listener in self._server.on_change:
            listener(opened)


def register(server: LensServer) -> None:
    sync = _Synchronizer(server)
    handlers: dict[str, Any] = {
        types.INITIALIZE: sync.initialize,
        types.INITIALIZED: sync.initialized,
        types.TEXT_DOCUMENT_DID_OPEN: sync.opened,
        types.TEXT_DOCUMENT_DID_CHANGE: sync.changed,
        types.TEXT_DOCUMENT_DID_SAVE: sync.saved,
        types.TEXT_DOCUMENT_DID_CLOSE: sync.closed,
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: sync.configured,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: sync.reload,
    }
    for method, handler in handlers.items():
        # pygls sets attributes on a handler, which a bound method does not allow.
        server.feature(method)(partial(handler))
