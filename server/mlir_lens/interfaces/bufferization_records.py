"""What a bufferization model and the analysis tell each other."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType


class Link(NamedTuple):
    """If `operand` stays in place, `value` may share its buffer.

    `equivalent` means the whole buffer and not a part, `definite` that it surely does. Both hold only
    if the values in each pair of `provided` turn out to be equivalent.
    """

    operand: Operand
    value: Value
    equivalent: bool = True
    definite: bool = True
    provided: tuple[tuple[Value, Value], ...] = ()


class Access(NamedTuple):
    """What an op does to a tensor operand's buffer. A `pinned` operand has to stay in place."""

    reads: bool = False
    writes: bool = False
    links: Sequence[Link] = ()
    pinned: bool = False


def unknown_access(operand: Operand) -> Access:
    """The worst case: the op reads and writes the operand, and any tensor it defines may alias it."""
    op = operand.op
    defined = [*op.results, *(value for region in op.regions for value in region.arguments)]
    return Access(True, True, [Link(operand, value, False, False) for value in defined if value.is_tensor])


class Summary(NamedTuple):
    """What callers know of an analysed function. All numbers are those of arguments and results."""

    read: frozenset[int]
    written: frozenset[int]
    # (argument, result)
    aliasing: tuple[tuple[int, int], ...]
    equivalent: tuple[tuple[int, int], ...]


class Callee(NamedTuple):
    """A function as its callers see it. One on a call cycle, or that reaches one, has no `summary`."""

    summary: Summary | None
    argument_types: tuple[MemRefType | None, ...]
    result_types: tuple[MemRefType | None, ...]
    # An op that we do not know and that bears on the summary.
    assumed: Operation | None = None


class Refusal(Exception):
    """Why the pass would stop at `op`, in plain words. `rule` names the kinds that have a fix."""

    def __init__(self, op: Operation, message: str, operand: Operand | None = None, rule: str = "") -> None:
        super().__init__(message)
        self.op = op
        self.message = message
        self.operand = operand
        self.rule = rule


class Transfer(NamedTuple):
    """One allocation or copy that the pass emits for `op`.

    `subject` is the operand that is copied or replaced, or the result that is allocated, and has the
    size. `why` is a clause about it. A copy `folds` if canonicalization will remove it.
    """

    kind: Literal["allocation", "copy"]
    op: Operation
    subject: Operand | Value
    why: str
    folds: bool = False
    # The operand whose being out of place causes this.
    out_of_place: Operand | None = None
    # Whether the new buffer stands in for the subject's, and is no part of the op's own work.
    replaces_subject: bool = False


def relocation(op: Operation, subject: Operand | Value, why: str) -> list[Transfer]:
    return [Transfer("allocation", op, subject, why), Transfer("copy", op, subject, why)]
