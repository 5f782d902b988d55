"""What ODS declares about an op."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from mlir_lens.ir.interface import Implementations

Arity = Literal["one", "optional", "variadic"]


class Declared(NamedTuple):
    """A named operand, result, region or successor."""

    name: str
    arity: Arity = "one"


class OpDefinition(NamedTuple):
    """`traits` holds bare trait and interface names, such as "Terminator" and "IsolatedFromAbove".

    `default_dialect` is the prefix of bare op names in the op's regions, and `format` the parsed
    `assemblyFormat`, if the op has one.
    """

    name: str
    interfaces: Implementations
    operands: Sequence[Declared] = ()
    results: Sequence[Declared] = ()
    regions: Sequence[Declared] = ()
    successors: Sequence[Declared] = ()
    traits: frozenset[str] = frozenset()
    default_dialect: str = ""
    format: Any = None


class Catalog(Protocol):
    """The ops that are known."""

    def lookup(self, name: str) -> OpDefinition | None: ...

    def knows_dialect(self, dialect: str) -> bool: ...
