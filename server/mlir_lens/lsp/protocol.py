"""pygls' protocol, changed so that every request is answered and our own buffers hold the text."""

import logging
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

log = logging.getLogger(__name__)

_OWN_NOTIFICATIONS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
)


class _Malformed(NamedTuple):
    raw: dict[str, Any]


class LensProtocol(LanguageServerProtocol):
    def _get_handler(self, feature_name: str) -> Any:
        # The stock handlers keep a second copy of the text, which they rebuild at each keystroke.
        if feature_name in _OWN_NOTIFICATIONS:
            return self.fm.features[feature_name]
        return super()._get_handler(feature_name)

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return _Malformed(data)

    def handle_message(self, message: Any) -> None:
        if isinstance(message, _Malformed):
            self._turn_down(message.raw)
        elif not hasattr(message, "jsonrpc"):
            self.send_error(None, types.ErrorCodes.InvalidRequest, "this is not a JSON-RPC message")
        elif (refusal := self._out_of_turn(getattr(message, "method", types.EXIT))) is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self.send_error(message.id, *refusal)

    def _turn_down(self, raw: dict[str, Any]) -> None:
        method = str(raw.get("method"))[:100]
        if "id" in raw and "method" in raw:
            self.send_error(raw["id"], types.ErrorCodes.InvalidParams, f"the params do not fit {method}")
        else:
            log.warning("Ignored a malformed %r message", method)

    def _out_of_turn(self, method: str) -> tuple[int, str] | None:
        if method == types.EXIT:
            return None
        if self._shutdown:
            return types.ErrorCodes.InvalidRequest, "the server has shut down"
        if method == types.INITIALIZE:
            return (
                (types.ErrorCodes.InvalidRequest, "initialize may be sent only once")
                if self._workspace
                else None
            )
        return (
            None if self._workspace else (types.ErrorCodes.ServerNotInitialized, "initialize must come first")
        )

    def send_error(self, request_id: Any, code: int, message: str) -> None:
        self._send_data(
            {"jsonrpc": self.VERSION, "id": request_id, "error": {"code": int(code), "message": message}}
        )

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
