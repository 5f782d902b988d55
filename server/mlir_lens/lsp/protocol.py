"""pygls' protocol, changed so that every request is answered and our own buffers hold the text."""

import json
import logging
from contextlib import suppress
from enum import EnumType
from inspect import isawaitable
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method

from mlir_lens.text.display import shortened

log = logging.getLogger(__name__)

# Clients differ in how they spell "no params".
_NO_PARAMS: dict[str, Any] = {types.SHUTDOWN: None, types.INITIALIZED: {}}
_LONGEST_ERROR = 2000


def _member_or_value(value: Any, enumeration: EnumType) -> Any:
    """A newer client may send members that we do not know, and the protocol forbids failing on them."""
    return enumeration._value2member_map_.get(value, value)


class Changes(NamedTuple):
    """The params of didChange. A batch has thousands of changes, so they stay as they came."""

    uri: str
    version: int
    changes: list[dict[str, Any]]


def _changes_as_sent(params: Any, _: type) -> Changes:
    changes, document = params["contentChanges"], params["textDocument"]
    for change in changes:
        if type(change["text"]) is not str:
            raise TypeError("the text of a change is no string")
        if range_ := change.get("range"):
            start, end = range_["start"], range_["end"]
            # The sign of an `|` is that of any negative number in it, and only whole numbers have one.
            if (start["line"] | start["character"] | end["line"] | end["character"]) < 0:
                raise ValueError("a position is negative")
    return Changes(str(document["uri"]), int(document["version"]), changes)


class LensProtocol(LanguageServerProtocol):
    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        self.converter = converter
        self.is_initialized = self.is_shut_down = False
        for declared in vars(types).values():
            if isinstance(declared, EnumType):
                converter.register_structure_hook(declared, _member_or_value)
        converter.register_structure_hook(types.DidChangeTextDocumentParams, _changes_as_sent)

    # The stock handlers of these three keep a second copy of the text, which they rebuild at each keystroke.
    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """The stock handler keeps each result for ever, and lets a cancelled command run on."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"there is no command {params.command}")
        if not params.arguments or len(params.arguments) > 1:
            raise JsonRpcInvalidParams(f"{params.command} takes one argument")
        result = self.fm.commands[params.command](params.arguments[0])
        return await result if isawaitable(result) else result

    def handle_message(self, message: Any) -> None:
        fields = message if isinstance(message, dict) else {}
        method, id_ = fields.get("method"), fields.get("id")
        has_id = type(id_) in (int, str)
        if "method" not in fields and ("result" in fields or "error" in fields):
            if has_id:
                with suppress(JsonRpcException):
                    super().handle_message(self.structure_message(fields | {"jsonrpc": self.VERSION}))
        elif (
            fields.get("jsonrpc") != self.VERSION or not isinstance(method, str) or has_id != ("id" in fields)
        ):
            self.send_error(
                id_ if has_id else None, types.ErrorCodes.InvalidRequest, "this is not JSON-RPC 2.0"
            )
        elif method == types.EXIT:
            raise SystemExit
        elif refusal := self._out_of_turn(method) or self._dispatch(method, fields):
            if has_id:
                self.send_error(id_, *refusal)
            elif refusal[0] == types.ErrorCodes.InvalidParams:
                log.warning("Ignored a notification: %s", refusal[1])

    def _out_of_turn(self, method: str) -> tuple[int, str] | None:
        if self.is_shut_down:
            return types.ErrorCodes.InvalidRequest, "the server has shut down"
        if self.is_initialized and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "initialize may be sent only once"
        if not self.is_initialized and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "initialize must come first"
        return None

    def _dispatch(self, method: str, fields: dict[str, Any]) -> tuple[int, str] | None:
        """Hand the message to its handler, or say why not."""
        is_handled = method in self.fm.features or method in self.fm.builtin_features
        is_request = self.get_result_type(method) is not None
        if not (is_handled or method == types.CANCEL_REQUEST) or is_request != ("id" in fields):
            return types.ErrorCodes.MethodNotFound, f"there is no request {method}"
        if method in _NO_PARAMS:
            fields["params"] = _NO_PARAMS[method]
        try:
            message = self.structure_message(fields)
        except JsonRpcException:
            return types.ErrorCodes.InvalidParams, f"the params do not fit {method}"
        self.is_initialized, self.is_shut_down = True, method == types.SHUTDOWN
        super().handle_message(message)
        return None

    def send_error(self, request_id: Any, code: int, message: str) -> None:
        error = {"code": int(code), "message": shortened(message, _LONGEST_ERROR)}
        self._send({"id": request_id, "error": error})

    def _send_response(
        self, msg_id: Any, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        """The one private method that we replace: our results are JSON already."""
        if error:
            self.send_error(msg_id, error.code, error.message)
        else:
            self._send({"id": msg_id, "result": result})

    def send_notification(self, method: str, params: Any) -> None:
        """With params that are JSON already."""
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": self.VERSION, **message}, default=self.converter.unstructure).encode()
        assert self.writer
        self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
