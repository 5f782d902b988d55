"""The server's state, and how a feature adds its handlers."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

from cattrs import Converter
from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from mlir_lens import __version__
from mlir_lens.lsp.client import Client
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.protocol import LensProtocol
from mlir_lens.lsp.work import Outdated, run_job
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Encoding, Position
from mlir_lens.workspace.settings import Settings

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_Handler = TypeVar("_Handler", bound=Callable[..., Any])


class RequestFailed(JsonRpcException):
    """The request was well formed, and the message says why it cannot be done."""

    CODE = types.LSPErrorCodes.RequestFailed
    MESSAGE = "the request failed"


def _converter() -> Converter:
    """Detailed errors, which we never show, would double the code that is generated for each message type."""
    return get_converter(Converter(detailed_validation=False))


class LensServer(LanguageServer):
    """One handler runs at a time, and sees one revision from start to end.

    A handler that is a plain function runs as a job: it lets others in at its checkpoints, can be cancelled,
    and is dropped when its document changes. One that is `async` stays on the event loop, and calls `run`.
    """

    protocol: LensProtocol

    def __init__(self) -> None:
        super().__init__("mlir-lens", __version__, protocol_cls=LensProtocol, converter_factory=_converter)
        self.documents: dict[str, OpenDocument] = {}
        self.settings = Settings()
        # Whole sets of settings for some folders and files, by URI.
        self.scoped_settings: dict[str, Settings] = {}
        self.client = Client(types.ClientCapabilities())
        # Called when a document is opened, edited, closed, or given other settings.
        self.on_change: list[Callable[[OpenDocument], None]] = []
        self.on_save: list[Callable[[OpenDocument], None]] = []
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def encoding(self) -> Encoding:
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return cast(Encoding, getattr(encoding, "value", encoding))

    def serve(self) -> int:
        logging.basicConfig(stream=sys.stderr, level=logging.WARNING)
        logging.getLogger().handlers[0].addFilter(_is_fault)
        # The thread that reads standard input should not have to wait long for its turn.
        sys.setswitchinterval(0.0005)
        self.start_io()
        return 0 if self.protocol._shutdown else 1

    def shutdown(self) -> None:
        """pygls would wait here for the thread that reads standard input, which may never return."""

    def settings_for(self, uri: str) -> Settings:
        """Those of the file itself, or of the innermost folder around it, or else the general ones."""
        around = [scope for scope in self.scoped_settings if f"{uri}/".startswith(f"{scope.rstrip('/')}/")]
        return self.scoped_settings[max(around, key=len)] if around else self.settings

    def opened(self, uri: object) -> OpenDocument:
        if not isinstance(uri, str) or uri not in self.documents:
            raise JsonRpcInvalidParams(f"the document {str(uri)[:200]} is not open")
        return self.documents[uri]

    def document_feature(self, method: str, options: Any = None) -> Callable[[_Handler], _Handler]:
        """Register `handler(opened, params)` for a request whose params name a document."""

        def register(handler: _Handler) -> _Handler:
            self.feature(method, options)(
                self._adapt(handler, lambda p: (self.opened(p.text_document.uri), p))
            )
            return handler

        return register

    def document_command(self, name: str) -> Callable[[_Handler], _Handler]:
        """Register `handler(opened, position)` for a command whose one argument is `{uri, position?}`."""

        def unpack(argument: Any) -> tuple[OpenDocument, Position]:
            try:
                opened = self.opened(argument["uri"])
                return opened, opened.position(types.Position(**argument.get("position") or _ORIGIN))
            except (LookupError, TypeError, ValueError):
                raise JsonRpcInvalidParams(f"{name} takes one argument, {{uri, position}}") from None

        def register(handler: _Handler) -> _Handler:
            self.command(name)(self._adapt(handler, unpack))
            return handler

        return register

    def _adapt(self, handler: Callable[..., Any], unpack: Callable[[Any], tuple[OpenDocument, Any]]) -> Any:
        async def adapted(params: Any) -> Any:
            opened, rest = unpack(params)
            if iscoroutinefunction(handler):
                return await handler(opened, rest)
            return await self.run(opened, lambda: handler(opened, rest))

        return adapted

    async def run(self, opened: OpenDocument, work: Callable[[], _Result]) -> _Result:
        revision = opened.document.revision
        return await run_job(
            work if callable(work) else lambda: work,
            lambda: not opened.is_closed and opened.document.revision == revision,
            self.protocol if self.client.has("window.work_done_progress") else None,
        )

    def in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        def finished(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not isinstance(error, Outdated):
                log.error("Background work failed", exc_info=error)

        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    def workspace_edit(self, opened: OpenDocument, edits: list[TextEdit]) -> Json:
        return opened.to_workspace_edit(edits, self.client.has("workspace.workspace_edit.document_changes"))

    def refresh(self, *documents: OpenDocument) -> None:
        """For answers that have changed although the text has not."""
        for opened in documents:
            for listener in self.on_change:
                listener(opened)
        for capability, method in _REFRESHES.items():
            if self.client.has(capability):
                self.protocol.send_request(method)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"mlir-lens: {message}"))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A fault is logged and stays with its request. It does not pop up at the user."""
        if isinstance(error, _NOT_JSON) and source is JsonRpcException:
            self.protocol.send_error(None, types.ErrorCodes.ParseError, "the message is not JSON")
        elif source.__name__ == "FeatureNotificationError":
            log.exception("A notification failed")


_REFRESHES = {
    "workspace.inlay_hint.refresh_support": types.WORKSPACE_INLAY_HINT_REFRESH,
    "workspace.code_lens.refresh_support": types.WORKSPACE_CODE_LENS_REFRESH,
}
_ORIGIN = {"line": 0, "character": 0}
# Besides bad syntax: bytes that are not UTF-8, a number of many digits, and very deep nesting.
_NOT_JSON = (ValueError, RecursionError)


def _is_fault(record: logging.LogRecord) -> bool:
    """pygls also logs errors that are the proper answer, and what the protocol says to ignore."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, JsonRpcException | BrokenPipeError):
        return False
    if record.name == "pygls.server" and isinstance(error, _NOT_JSON):
        return False
    return error is not None or not record.name.startswith("pygls")
