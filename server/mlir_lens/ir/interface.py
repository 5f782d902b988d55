"""How a dialect file tells the layers above what an op does."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar


class Interface:
    """Each direct subclass is one question that can be asked of an op; its subclasses answer it."""


Implementations = dict[type[Interface], Interface]
_Class = TypeVar("_Class", bound=type[Interface])

_BY_OP_NAME: defaultdict[str, Implementations] = defaultdict(dict)


def implementations_of(op_name: str) -> Implementations:
    return _BY_OP_NAME[op_name]


def attach(implementation: Interface, into: Implementations) -> None:
    for base in type(implementation).__mro__:
        if Interface in base.__bases__:
            into[base] = implementation


def implements(*op_names: str) -> Callable[[_Class], _Class]:
    """Make one instance of the class answer, for these ops, each interface that it derives from."""

    def register(cls: _Class) -> _Class:
        instance = cls()
        for name in op_names:
            attach(instance, implementations_of(name))
        return cls

    return register
