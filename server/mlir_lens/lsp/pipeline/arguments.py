"""Reads the one argument of a command, which is a JSON object."""

from typing import Any, TypeVar

from pygls.exceptions import JsonRpcInvalidParams

_Value = TypeVar("_Value", str, int)


def field(argument: Any, name: str, kind: type[_Value]) -> _Value:
    value = argument.get(name) if isinstance(argument, dict) else None
    if not isinstance(value, kind):
        raise JsonRpcInvalidParams(f"the argument needs `{name}`, a {'string' if kind is str else 'number'}")
    return value
