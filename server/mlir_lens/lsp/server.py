"""The server's state, and how a feature adds its handlers."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from inspect import iscoroutinefunction
from itertools import count
from typing import Any, TypeVar, cast

from cattrs import Converter
from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer

from mlir_lens import __version__
from mlir_lens.lsp import records
from mlir_lens.lsp.client import client_with
from mlir_lens.lsp.garbage import Collector
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.protocol import LensProtocol
from mlir_lens.lsp.transport import NOT_JSON, Inbox
from mlir_lens.lsp.work import Outdated, run_job, scheduler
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
        self.client = client_with(types.ClientCapabilities())
        # Called when a document is opened, edited, closed, or given other settings.
        self.on_change: list[Callable[[OpenDocument], None]] = []
        self.on_save: list[Callable[[OpenDocument], None]] = []
        self.collector = Collector()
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
        self.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
        # `asyncio.run` would wait at the end for the threads that wait for other programs.
        loop = asyncio.new_event_loop()
        with suppress(SystemExit, BrokenPipeError):
            loop.run_until_complete(self._handle_messages())
        for task in asyncio.all_tasks(loop):
            task.cancel()
        with suppress(SystemExit, BrokenPipeError):
            loop.run_until_complete(asyncio.sleep(0))
        return 0 if self.protocol.is_shut_down else 1

    async def _handle_messages(self) -> None:
        inbox = Inbox()
        scheduler.has_messages = inbox.has_messages
        self.in_background(self.collector.run(lambda: scheduler.is_idle))
        async for taken in inbox:
            self.collector.was_busy = True
            if taken[0] is NOT_JSON:
                self.protocol.send_error(None, types.ErrorCodes.ParseError, "the message is not JSON")
            else:
                self.protocol.handle_message(taken.pop())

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

        def unpack(params: Any) -> tuple[OpenDocument, Any]:
            opened = self.opened(params.text_document.uri)
            if position := getattr(params, "position", None):
                self._look_at(opened, position.line, position.line)
            elif range_ := getattr(params, "range", None):
                self._look_at(opened, range_.start.line, range_.end.line)
            return opened, params

        def register(handler: _Handler) -> _Handler:
            self.feature(method, options)(self._adapt(handler, unpack))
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

    def _look_at(self, opened: OpenDocument, first: int, last: int) -> None:
        if opened.document.look_at(first, last):
            self.refresh(opened)

    def _adapt(self, handler: Callable[..., Any], unpack: Callable[[Any], tuple[OpenDocument, Any]]) -> Any:
        async def adapted(params: Any) -> Any:
            opened, rest = unpack(params)
            if iscoroutinefunction(handler):
                return await handler(opened, rest)
            return await self.run(opened, lambda: handler(opened, rest))

        return adapted

    async def run(
        self, opened: OpenDocument, work: Callable[[], _Result], in_background: bool = False
    ) -> _Result:
        """Raises Outdated if the document changes first. Slow work is shown as progress."""
        document = opened.document
        if not opened.ready.is_set():
            version = document.version
            await opened.ready.wait()
            if document.version != version:
                raise Outdated
        revision, shown = document.revision, []
        loop = asyncio.get_running_loop()
        timer = loop.call_later(
            _QUIET_SECONDS, lambda: shown.append(self.in_background(self._show_progress()))
        )
        try:
            return await run_job(
                work, lambda: not opened.is_closed and document.revision == revision, in_background
            )
        finally:
            timer.cancel()
            for progress in shown:
                progress.cancel()

    async def _show_progress(self) -> None:
        """Until it is cancelled."""
        if self.client.shows_progress:
            progress, token = self.work_done_progress, f"mlir-lens/{next(_tokens)}"
            await progress.create_async(token)
            progress.begin(token, types.WorkDoneProgressBegin("Analysing MLIR"))
            try:
                await asyncio.Event().wait()
            finally:
                progress.end(token, types.WorkDoneProgressEnd())

    def in_background(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        def finished(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            if (
                not task.cancelled()
                and (error := task.exception())
                and not isinstance(error, JsonRpcException)
            ):
                log.error("Background work failed", exc_info=error)

        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    def workspace_edit(self, opened: OpenDocument, edits: list[TextEdit]) -> records.WorkspaceEdit:
        return opened.to_workspace_edit(edits, self.client.checks_versions)

    def refresh(self, *documents: OpenDocument) -> None:
        """For answers that have changed although the text has not."""
        for opened in documents:
            for listener in self.on_change:
                listener(opened)
        if self.client.refreshes_hints:
            self.workspace_inlay_hint_refresh(None)
        if self.client.refreshes_lenses:
            self.workspace_code_lens_refresh(None)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"mlir-lens: {message}"))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A fault is logged and stays with its request. It does not pop up at the user."""
        if source.__name__ == "FeatureNotificationError":
            log.exception("A notification failed")


_QUIET_SECONDS = 0.5
_tokens = count()
_ORIGIN = {"line": 0, "character": 0}


def _is_fault(record: logging.LogRecord) -> bool:
    """pygls also logs errors that are the proper answer, and what the protocol says to ignore."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, JsonRpcException | BrokenPipeError):
        return False
    return error is not None or not record.name.startswith("pygls")
