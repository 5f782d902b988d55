"""What the client can do, worked out once."""

from typing import Any, NamedTuple

from lsprotocol import types


def capability(capabilities: types.ClientCapabilities, path: str) -> Any:
    """The value at a dotted path such as "text_document.hover.content_format", or `None`."""
    value: Any = capabilities
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


class Client(NamedTuple):
    capabilities: types.ClientCapabilities

    def has(self, path: str) -> bool:
        return bool(capability(self.capabilities, path))

    def lists(self, path: str, item: str) -> bool:
        return item in (capability(self.capabilities, path) or ())
