"""How an op is written once its tensors are memrefs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from mlir_lens.interfaces.bufferizable import Bufferizable, Facts
from mlir_lens.interfaces.bufferization_records import Callee
from mlir_lens.interfaces.indices import Mixed
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.terms import Term
from mlir_lens.ir.types import MemRefType
from mlir_lens.syntax.pieces import Pieces, pieces_of, without_results

# A number, or the name of an index value.
Index = int | str


class Buffer(NamedTuple):
    """A memref in the new text. If it is a cast, `uncast` is what it was cast from."""

    name: str
    type: MemRefType
    uncast: "Buffer | None" = None


class Writer(Protocol):
    """Writes one op. Statements stand in the op's place, in order; `keep` is the op's own turn.

    Operands already have the new buffers and casts that the analysis gives them. `allocate` and `copy`
    each carry out one of the transfers that the op's model lists, and all of those must be carried out.
    """

    @property
    def facts(self) -> Facts: ...

    def signature(self, function: Operation) -> Callee: ...

    def buffer(self, operand: Operand) -> Buffer:
        """Also for an operand that is a memref already."""

    def is_untouched(self, operand: Operand) -> bool:
        """Whether the operand is in place and comes from an op that is not rewritten."""

    def hand(self, operand: Operand, buffer: Buffer) -> None:
        """Give the op another buffer for this operand."""

    def contents(self, value: Value) -> Buffer:
        """The value's own buffer, whatever an op that uses it is handed."""

    def bind(self, value: Value, buffer: Buffer) -> None:
        """Let `buffer` stand for a result or block argument from here on."""

    def type_of(self, value: Value) -> MemRefType: ...

    def spell(self, term: Term) -> str:
        """With the aliases that the op uses."""

    def name(self, item: Mixed) -> Index: ...

    def name_for(self, result: Value) -> str:
        """The name under which to define the result's buffer."""

    def fresh(self, origin: Value | None, suffix: str) -> str: ...

    def index(self, item: Index) -> str:
        """The name of a value that holds it."""

    def sizes(self, shaped: Operand | Value) -> list[Index]: ...

    def emit(self, statement: str) -> None: ...

    def owes(self, kind: Literal["allocation", "copy"]) -> bool: ...

    def allocate(self, name: str, type_: MemRefType, sizes: Sequence[Index]) -> Buffer:
        """`sizes` has one for each dimension."""

    def copy(self, source: Buffer, target: Buffer) -> None: ...

    def cast(self, buffer: Buffer, type_: MemRefType, name: str) -> Buffer: ...

    def constant_global(self, type_: MemRefType, literal: str, contents: Attribute) -> str:
        """A symbol for the contents, which are written as `literal`."""

    def keep(self, pieces: Pieces | None = None, name: str = "", types: Sequence[MemRefType] = ()) -> None:
        """Write the op in its own syntax.

        Its tensor types become `types`: by default those of its operands and then of its results.
        """

    def leave(self) -> None:
        """Let the op go on working on tensors."""

    def relabel(self, block: Block, pieces: Pieces, statements: Sequence[str] = ()) -> None:
        """Give a block another label, or none, and statements to start with."""

    def rename(self, inner: Operation, name: str) -> None: ...

    def rewrite_regions(self) -> None:
        """Otherwise they are rewritten after the op."""


class Rewrite(Interface):
    """The default keeps the op, with memrefs for tensors, under `memref_name` if it has one."""

    memref_name = ""
    # False for an op whose region has no room for other ops, which then go before it.
    admits_new_ops = True

    def applies_without_tensor_values(self, op: Operation) -> bool:
        return False

    def becomes(self, operand: Operand) -> Value | None:
        """The result whose name a new buffer for the operand takes."""
        return None

    def write(self, op: Operation, out: Writer) -> None:
        out.keep(name=self.memref_name)


class InPlace(Rewrite):
    """The op loses its results, each of which is the buffer of one of its operands."""

    def written_operand(self, result: Value) -> Operand:
        model = result.op.interface(Bufferizable)
        operand = model and model.forwarded(result)
        if not operand:
            raise LookupError("the result has no destination")
        return operand

    def becomes(self, operand: Operand) -> Value | None:
        return next(
            (result for result in operand.op.results if self.written_operand(result) is operand), None
        )

    def write(self, op: Operation, out: Writer) -> None:
        self.update(op, out)
        for result in op.results:
            out.bind(result, out.buffer(self.written_operand(result)))

    def update(self, op: Operation, out: Writer) -> None:
        out.keep(pieces_of(op, without_results))


def listed(items: Sequence[Index]) -> str:
    return ", ".join(map(str, items))


def allocate_result(result: Value, out: Writer, sizes: Sequence[Index] | None = None) -> Buffer:
    """The sizes may be left out for an op that is `Sized`."""
    buffer = out.allocate(
        out.name_for(result), out.type_of(result), out.sizes(result) if sizes is None else sizes
    )
    out.bind(result, buffer)
    return buffer


def define_result(result: Value, out: Writer, op_text: str) -> None:
    """Write `%result = op_text : type`."""
    buffer = Buffer(out.name_for(result), out.type_of(result))
    out.emit(f"{buffer.name} = {op_text} : {out.spell(buffer.type)}")
    out.bind(result, buffer)


def host_of(op: Operation) -> Operation:
    """The op beside which statements for `op` can stand."""
    parent = op.block.region.op
    form = parent.interface(Rewrite)
    return host_of(parent) if form and not form.admits_new_ops else op
