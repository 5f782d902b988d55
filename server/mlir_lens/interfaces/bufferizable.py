"""An op's bufferization model: what One-Shot Bufferize needs to know about it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from mlir_lens.interfaces.indices import SizedLike
from mlir_lens.interfaces.options import Options, converted
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType, ShapedType, TensorType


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


class Facts(Protocol):
    """What a model may ask before any decision is made."""

    options: Options

    def model(self, op: Operation) -> "Bufferizable | None": ...

    def access(self, operand: Operand, /) -> Access: ...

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


def tensor_type(item: Value | Operand) -> TensorType:
    if not isinstance(item.type, TensorType):
        raise LookupError("not a tensor")
    return item.type


def value_of(operand: Operand) -> Value:
    if operand.value is None:
        raise LookupError("not defined")
    return operand.value


def default_space(options: Options, tensor: ShapedType, op: Operation) -> Attribute | None:
    if options.use_encoding_for_memory_space and isinstance(tensor, TensorType):
        return tensor.encoding
    if options.must_infer_memory_space:
        raise Refusal(op, f"nothing tells the memory space of {tensor.text}, and the options give no default")
    return None


def unknown_buffer_type(value: Value, options: Options) -> MemRefType:
    tensor = tensor_type(value)
    return converted(tensor, options.unknown_type_conversion, default_space(options, tensor, value.op))


def common_type(value: Value, types: Sequence[MemRefType]) -> MemRefType:
    """The type of a value that may be any of these buffers."""
    first = types[0]
    if all(other == first for other in types):
        return first
    if any(other.space != first.space for other in types):
        raise Refusal(value.op, f"the buffers that {value.name} may be are in different memory spaces")
    return layouts.fully_dynamic(tensor_type(value), first.space)


def unknown_access(operand: Operand) -> Access:
    """The worst case: the op reads and writes the operand, and any tensor it defines may alias it."""
    op = operand.op
    defined = [*op.results, *(value for region in op.regions for value in region.arguments)]
    return Access(True, True, [Link(operand, value, False, False) for value in defined if value.is_tensor])


class Bufferizable(Interface):
    """A model may raise LookupError or ValueError on an invalid op, which then counts as unknown."""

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
        uses = [operand for operand in value.op.operands if operand.is_tensor]
        return [link for use in uses for link in facts.access(use).links if link.value is value]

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


class DestinationStyle(Bufferizable, SizedLike):
    """Writes the operands of the segment `destination`, each of which becomes a result."""

    def reads(self, operand: Operand) -> bool:
        return True

    def access(self, operand: Operand, facts: Facts) -> Access:
        at = operand.op.shape.segments.get(self.destination)
        if at is None or not at.start <= operand.index < at.stop:
            return Access(self.reads(operand))
        result = operand.op.results[operand.index - at.start]
        return Access(self.reads(operand), True, (Link(operand, result),))

    def forwarded(self, result: Value) -> Operand:
        return result.op.segment(self.destination)[result.index]


class View(Bufferizable):
    """Its result is a view on its first operand."""

    reads_source = False
    keeps_whole_buffer = True

    def access(self, operand: Operand, facts: Facts) -> Access:
        if operand.index:
            return Access(reads=True)
        return Access(
            self.reads_source, False, (Link(operand, operand.op.results[0], self.keeps_whole_buffer),)
        )


class Allocating(Bufferizable):
    """Its result gets a new buffer."""

    def space(self, result: Value, view: TypeView) -> Attribute | None:
        return default_space(view.facts.options, tensor_type(result), result.op)

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return layouts.identity(tensor_type(value), self.space(value, view))

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        if self.vanishes_unused and not decisions.is_used(op.results[0]):
            return []
        return [Transfer("allocation", op, op.results[0], f"{op.name} makes a new tensor")]


class Yielding(Bufferizable):
    """A terminator that hands its operands to the results of its parent."""

    def access(self, operand: Operand, facts: Facts) -> Access:
        result = operand.op.block.region.op.results[operand.index]
        return Access(True, False, (Link(operand, result),), pinned=True)
