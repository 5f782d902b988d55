"""The answers that the memory analysis gives."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from mlir_lens.interfaces.effects import EffectKind
from mlir_lens.ir.nodes import Operand, Operation, Value

# "print" writes the output and no buffer. "unknown" means anything at all, which is not the same as nothing.
Touch = EffectKind | Literal["print", "unknown"]


class Origin(NamedTuple):
    """Where a buffer comes from.

    `source` is the result that allocates it (for a buffer that a callee allocates, the call's), the
    function's argument, the op that declares the global, or the value that cannot be traced further.
    """

    kind: Literal["heap", "stack", "argument", "global", "unknown"]
    source: Value | Operation

    @property
    def is_allocated(self) -> bool:
        return self.kind in ("heap", "stack")

    def starts_in(self, op: Operation) -> bool:
        source = self.source
        return isinstance(source, Value) and (source.op is op or op.encloses(source.op))

    @property
    def name(self) -> str:
        source = self.source
        return f"@{source.symbol}" if isinstance(source, Operation) else source.name or "an unnamed result"


class Escape(NamedTuple):
    """A use by which a buffer outlives its region, or can be reached other than by its SSA aliases.

    "converted" is to a pointer, a tensor or a handle. "unknown" is a use by an op that we cannot see into.
    """

    kind: Literal["returned", "yielded", "stored", "converted", "unknown"]
    use: Operand

    @property
    def loses_track(self) -> bool:
        return self.kind not in ("returned", "yielded")


class Access(NamedTuple):
    """One thing that `op` may do, itself or in its callee, to a buffer with one of these `origins`.

    `value` is the op's own name for the buffer, if it has one. With no origins, it is memory at large.
    """

    op: Operation
    kind: Touch
    origins: frozenset[Origin] = frozenset()
    value: Value | None = None


class InferredEffects(NamedTuple):
    """All that an op may do through its regions and callees. A buffer that is not listed is left alone.

    `buffers` leaves out those allocated inside, whose values are in `allocated`. `at_large` holds the
    effects that name no buffer. These, and those on an unknown origin, may also reach any argument, global
    or escaped buffer. `unknown_ops` are the ops, and the calls that lead to ops, whose effects are unknown.
    """

    buffers: Mapping[Origin, frozenset[Touch]] = {}
    at_large: frozenset[Touch] = frozenset()
    allocated: Sequence[Value] = ()
    unknown_ops: Sequence[Operation] = ()


class FunctionSummary(NamedTuple):
    """What callers need of a function. `captured` numbers the arguments that it loses track of."""

    effects: InferredEffects
    returned: Sequence[frozenset[Origin]]
    captured: frozenset[int]
