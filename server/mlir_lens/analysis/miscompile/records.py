"""What the search for miscompiles works with, and what it finds."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Operand, Operation, Value

Kind = Literal["lost-contents", "overwritten", "read-only-written", "global-overwritten"]


class Miscompile(NamedTuple):
    """The program goes wrong at `at`.

    MLIR gets it right if `copy` is replaced by a `bufferization.alloc_tensor` that copies it: an operand
    just before its op, and a result just after its op, for all its uses.
    """

    kind: Kind
    at: Operand
    message: str
    copy: Operand | Value
    related: Sequence[tuple[Operand | Value | Operation, str]] = ()


class Origin(NamedTuple):
    """Values that start out in one buffer.

    `unseen` is a clause on what MLIR does not know about them, and `copy` is what to copy so that it no
    longer matters. `read_only` says why the buffer must not be written. It may be that of `global_name`.
    """

    values: tuple[Value, ...]
    read_only: str | None = None
    global_name: str | None = None
    unseen: str | None = None
    copy: Operand | Value | None = None


class Behaviour(NamedTuple):
    """What a bufferized function really does, by the numbers of its arguments and results."""

    read: frozenset[int] = frozenset()
    written: frozenset[int] = frozenset()
    # (argument, result) where the result may be in the argument's buffer.
    passed_through: frozenset[tuple[int, int]] = frozenset()
    # Pairs of results that may be in one buffer.
    shared: Sequence[tuple[int, int]] = ()
    read_only: Mapping[int, Origin] = {}
    stored_globals: frozenset[str] = frozenset()
