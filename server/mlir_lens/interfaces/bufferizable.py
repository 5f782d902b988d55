"""An op's bufferization model, and what the model may ask of the analysis."""

from collections.abc import Callable, Sequence
from typing import Protocol

from mlir_lens.interfaces.bufferization_records import Access, Callee, Link, Transfer
from mlir_lens.interfaces.options import Options, converted
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.interfaces.type_conversion import unknown_buffer_type
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType


class Facts(Protocol):
    """What a model may ask before any decision is made."""

    options: Options

    def model(self, op: Operation) -> "Bufferizable | None": ...

    def access(self, operand: Operand, /) -> Access: ...

    def links_to(self, value: Value) -> Sequence[Link]:
        """Those from the operands of the value's own op."""

    def is_read(self, value: Value) -> bool: ...

    def callee(self, call: Operation) -> Callee | None: ...

    def implicit_terminator(self, op: Operation) -> Operation | None: ...


class Decisions(Protocol):
    """What a model may ask once the analysis is done."""

    @property
    def facts(self) -> Facts: ...

    def is_analysed(self, op: Operation) -> bool: ...

    def in_place(self, operand: Operand) -> bool: ...

    def is_used(self, value: Value) -> bool:
        """Whether anything still uses the value once out-of-place operands have their own buffers."""

    def aliases(self, value: Value) -> Sequence[Value]: ...

    def representative(self, value: Value) -> Value:
        """The earliest value that surely has the same whole buffer."""

    def has_own_copy(self, value: Value) -> bool:
        """Whether the value's uses get a new buffer in place of the view that its op makes."""

    def same_slice(self, first: Slice, second: Slice) -> bool: ...


class TypeView(Protocol):
    """Buffer types as the pass sees them while it rewrites one op. Later ops are still tensors."""

    @property
    def facts(self) -> Facts: ...

    def of(self, operand: Operand) -> MemRefType: ...

    def of_value(self, value: Value) -> MemRefType: ...

    def made(self, value: Value) -> MemRefType:
        """The type that the value's op gives it, before any copy of it."""

    def keeps_type(self, argument: Value, yielded: Operand) -> bool:
        """Whether `yielded` plainly has the type of `argument`, whatever that is."""

    def assuming(self, argument: Value, type_: MemRefType, ask: Callable[[], MemRefType]) -> MemRefType: ...


class Bufferizable(Interface):
    """A model may raise InvalidIR on an invalid op, which then counts as unknown."""

    allows_many_blocks = False
    # Out-of-place operands of most ops get a new buffer; a few ops ignore the decision.
    honours_decisions = True
    # Whether its writes stay in place even under `copy-before-write`.
    writes_without_analysis = False
    # Whether the pass just erases the op if nothing uses its result.
    vanishes_unused = False
    # Whether `verify` applies even to an op that has no tensors.
    is_checked_without_tensors = False

    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(reads=True)

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        """The links that lead to one of the op's results or block arguments."""
        return facts.links_to(value)

    def defines_contents(self, result: Value) -> bool | None:
        """Whether a result counts as written here. `None` leaves that to follow from its sources."""
        return None

    def read_only_reason(self, value: Value) -> str | None:
        """A clause on why the value's buffer must not be written, or `None` if it may be."""
        return "is an argument of a region that does not own it" if value.is_argument else None

    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        """Whether the op reads each element of `read` before it writes that element of `write`."""
        return False

    def make_implicit_terminator(self, op: Operation) -> Operation | None:
        """A stand-in for a terminator that passes on tensors although the text leaves it out."""
        return None

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        """The buffer type that the pass expects of a value before it has rewritten the op."""
        if value.is_argument:
            return converted(tensor_type(value), view.facts.options.unknown_type_conversion, None)
        sources = self.sources(value, view.facts)
        if sources and sources[0].equivalent:
            return view.of(sources[0].operand)
        return unknown_buffer_type(value, view.facts.options)

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return self.predicted_type(value, view)

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        """The type that the operand's buffer is cast to, if the op needs a certain one."""
        return None

    def forwarded(self, result: Value) -> Operand | None:
        """The operand whose very memref, or a cast of it, takes the result's place."""
        return None

    def same_type_as(self, result: Value, view: TypeView) -> Operand | None:
        """An operand whose buffer type the result surely has."""
        operand = self.forwarded(result)
        return operand if operand and operand.type == result.type else None

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        """A clause on why the value has its layout, if that starts here."""
        return None

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand | None:
        sources = self.sources(value, facts)
        return sources[0].operand if sources else None

    def forced_copy(self, operand: Operand, decisions: Decisions) -> str | None:
        """Asked of a terminator's parent: a clause on why a yielded operand has to be copied."""
        return None

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        """What the op allocates and copies even with all operands in place."""
        return ()

    def verify(self, op: Operation, decisions: Decisions) -> None:
        """Raise Refusal if the pass would."""
