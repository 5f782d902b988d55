"""Loops that can be given further values to carry."""

from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.rewrite.builder import Builder


class IterArgs(Interface):
    """The body's arguments are the counter and then what is carried, which the operands `group` start."""

    group = ""
    terminator = ""

    def runs_at_all(self, op: Operation, builder: Builder) -> Value:
        """Builds the `i1` that tells whether the body runs at least once."""
        raise NotImplementedError
