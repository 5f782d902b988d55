"""A memory bug, and where its story takes place."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.ir.nodes import Operand, Operation, Value

Site = Operand | Value | Operation


class MemoryFault(NamedTuple):
    """One that `needs_free_arguments` happens only for some arguments, which callers may never pass."""

    code: str
    place: Site
    message: str
    related: Sequence[tuple[Site, str]] = ()
    needs_free_arguments: bool = False

    @property
    def op(self) -> Operation:
        return self.place if isinstance(self.place, Operation) else self.place.op


def where_from(origin: Origin) -> tuple[Site, str]:
    verb = "allocated" if origin.is_allocated else "declared" if origin.kind == "global" else "defined"
    if isinstance(origin.source, Value) and origin.kind == "heap" and origin.source.op.has("CallOpInterface"):
        return origin.source, f"the callee allocates {origin.name}"
    return origin.source, f"{origin.name} is {verb} here"
