"""Keeps documents, settings and project files in step with the client."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from mlir_lens.lsp.client import client_with
from mlir_lens.lsp.lifetime import exit_with
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.project_watch import watch_projects
from mlir_lens.lsp.projects import Projects
from mlir_lens.lsp.protocol import Changes
from mlir_lens.lsp.server import LensServer
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import PROJECT_FILE
from mlir_lens.workspace.settings import read_settings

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
        self._projects = Projects(server)

    def initialize(self, params: types.InitializeParams) -> None:
        self._server.client = client_with(params.capabilities)
        self._take_settings(params.initialization_options)
        exit_with(params.process_id)

    def initialized(self, _: types.InitializedParams) -> None:
        server = self._server
        server.in_background(watch_projects(server, self._reload_stale))
        if server.client.watches_files:
            names = (PROJECT_FILE, "*.td", "*.mlir-lens.json")
            watchers = {"watchers": [{"globPattern": f"**/{name}"} for name in names]}
            registration = types.Registration(
                "project-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers
            )
            server.client_register_capability(types.RegistrationParams([registration]))
        # Our extension sends more with `initialize` than it would answer here.
        if not server.client.has_views:
            self._ask_for_settings()

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        server, item = self._server, params.text_document
        document = Document(item.text, path=path_of(item.uri))
        document.uri, document.version = item.uri, item.version
        if earlier := server.documents.get(item.uri):
            earlier.is_closed = True
            self._announce(earlier)
        opened = server.documents[item.uri] = OpenDocument(document, server.encoding)
        self._projects.configure(opened)
        document.revision = 0
        self._announce(opened)

    def changed(self, params: Changes) -> None:
        if opened := self._server.documents.get(params.uri):
            opened.apply(params.changes)
            opened.document.version = params.version
            self._announce(opened)

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if opened := self._server.documents.get(params.text_document.uri):
            for listener in self._server.on_save:
                listener(opened)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if opened := self._server.documents.pop(params.text_document.uri, None):
            opened.is_closed = True
            self._announce(opened)
            self._server.collector.has_closed_files = True

    def configured(self, params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and _SECTION in params.settings:
            self._reconfigure([params.settings[_SECTION]])
        else:
            # Such a client only says that something changed, and waits to be asked.
            self._ask_for_settings()

    def _ask_for_settings(self) -> None:
        if self._server.client.gives_configuration:
            asked = types.ConfigurationParams([types.ConfigurationItem(section=_SECTION)])
            self._server.workspace_configuration(
                asked, lambda found: self._reconfigure(filter(None, found or ()))
            )

    def _reconfigure(self, sections: Iterable[Any]) -> None:
        for section in sections:
            self._take_settings(section)
            self.reload()

    def _reload_stale(self) -> None:
        if not any(opened.awaits_project for opened in self._server.documents.values()):
            self.reload()

    def reload(self, _: object = None) -> None:
        server = self._server
        self._projects.forget()
        for opened in server.documents.values():
            self._projects.configure(opened)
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
