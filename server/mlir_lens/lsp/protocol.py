"""pygls' protocol, changed so that every request is answered and our own buffers hold the text."""

import logging
from contextlib import suppress
from enum import EnumType
from inspect import isawaitable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol

from mlir_lens.text.display import shortened

log = logging.getLogger(__name__)

_OWN_NOTIFICATIONS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
)
# Clients differ in how they spell "no params".
_NO_PARAMS: dict[str, Any] = {types.SHUTDOWN: None, types.INITIALIZED: {}}
_LONGEST_ERROR = 2000


def _member_or_value(value: Any, enumeration: EnumType) -> Any:
    """A newer client may send members that we do not know, and the protocol forbids failing on them."""
    return enumeration._value2member_map_.get(value, value)


class LensProtocol(LanguageServerProtocol):
    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        for declared in vars(types).values():
            if isinstance(declared, EnumType):
                converter.register_structure_hook(declared, _member_or_value)

    def _get_handler(self, feature_name: str) -> Any:
        # The stock handlers keep a second copy of the text, which they rebuild at each keystroke.
        if feature_name in _OWN_NOTIFICATIONS:
            return self.fm.features[feature_name]
        # The stock one keeps each result for ever, and lets a cancelled command run on.
        if feature_name == types.WORKSPACE_EXECUTE_COMMAND:
            return self._execute_command
        return super()._get_handler(feature_name)

    async def _execute_command(self, params: types.ExecuteCommandParams) -> Any:
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"there is no command {params.command}")
        if not params.arguments or len(params.arguments) > 1:
            raise JsonRpcInvalidParams(f"{params.command} takes one argument")
        result = self.fm.commands[params.command](params.arguments[0])
        return await result if isawaitable(result) else result

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this for every object in a message, so the work is left to `handle_message`."""
        return data

    def handle_message(self, message: Any) -> None:
        fields = message if isinstance(message, dict) else {}
        method, id_ = fields.get("method"), fields.get("id")
        has_id = type(id_) in (int, str)
        if "method" not in fields and ("result" in fields or "error" in fields):
            if has_id and id_ in self._result_types:
                with suppress(JsonRpcException):
                    super().handle_message(super().structure_message(fields | {"jsonrpc": self.VERSION}))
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
        if self._shutdown:
            return types.ErrorCodes.InvalidRequest, "the server has shut down"
        if self._workspace and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "initialize may be sent only once"
        if not self._workspace and method != types.INITIALIZE:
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
            message = super().structure_message(fields)
        except JsonRpcException:
            return types.ErrorCodes.InvalidParams, f"the params do not fit {method}"
        super().handle_message(message)
        return None

    def send_error(self, request_id: Any, code: int, message: str) -> None:
        error = {"code": int(code), "message": shortened(message, _LONGEST_ERROR)}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    def _send_response(
        self, msg_id: Any, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        if error:
            self.send_error(msg_id, error.code, error.message)
        else:
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": result})

    def send_notification(self, method: str, params: Any) -> None:
        """With params that are JSON already."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})
