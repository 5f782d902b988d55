"""What a transform op does when its script is run."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, Protocol

from mlir_lens.interfaces.options import Options
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation

# The payload ops that a handle stands for.
Handle = list[Operation]


class Stop(Exception):
    """Why the script cannot go on at `op`. Those with a `rule` are reported while the user types."""

    def __init__(self, op: Operation, message: str, rule: str = "", operand: Operand | None = None) -> None:
        super().__init__(message)
        self.op = op
        self.message = message
        self.rule = rule
        self.operand = operand


class Payload(Protocol):
    """The IR that a script works on. An answer is `None` if it would take edits that are not being made."""

    def search(self, root: Operation, names: Collection[str] | None) -> Iterable[Operation] | None:
        """`root` and the ops in it, inner ones first. `names` are the only ones of interest."""

    def bufferize(
        self, targets: Handle, options: Options, copy_op: Literal["memref.copy", "linalg.copy"]
    ) -> Handle: ...

    def hoist_allocations(self, targets: Handle) -> None: ...

    def eliminate_empties(self, targets: Handle) -> None: ...

    def allocate_empties(self, empties: Handle) -> Handle | None: ...


class Transform(Interface):
    """An op that takes one handle and gives at most one."""

    def faults(self, op: Operation, targets: Handle) -> Iterator[Stop]:
        """What keeps the op from running. Where the targets are not known, it is asked with none."""
        return iter(())

    def run(self, op: Operation, targets: Handle, payload: Payload) -> Handle | None:
        raise NotImplementedError
