"""What an op becomes once its tensors are memrefs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from mlir_lens.interfaces.bufferizable import Bufferizable, Facts
from mlir_lens.interfaces.bufferization_records import Callee
from mlir_lens.interfaces.indices import Mixed
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import MemRefType

if TYPE_CHECKING:
    from mlir_lens.rewrite.builder import Builder, Operands
    from mlir_lens.rewrite.ops import Index


class Writer(Protocol):
    """Rewrites one op. New ops stand in its place, in order; `keep` is the op's own turn.

    Operands already have the new buffers and casts that the analysis gives them. `allocate` and `copy`
    each carry out one of the transfers that the op's model lists, and all of those must be carried out.
    The tree shows the tensor program until all its ops have been rewritten.
    """

    @property
    def facts(self) -> Facts: ...

    @property
    def builder(self) -> Builder: ...

    def builder_within(self, block: Block) -> Builder:
        """For the start of one of the op's blocks, or of a new op's."""

    def signature(self, function: Operation) -> Callee: ...

    def buffer(self, operand: Operand) -> Value:
        """Also for an operand that is a memref already."""

    def scalar(self, operand: Operand) -> Value:
        """What stands for an operand that is no tensor."""

    def is_untouched(self, operand: Operand) -> bool:
        """Whether the operand is in place and comes from an op that is not rewritten."""

    def hand(self, operand: Operand, buffer: Value) -> None:
        """Give the op another buffer for this operand."""

    def contents(self, value: Value) -> Value:
        """The value's own buffer, whatever an op that uses it is handed."""

    def bind(self, value: Value, new: Value) -> None:
        """Let `new` stand for a result or block argument from here on."""

    def type_of(self, value: Value) -> MemRefType: ...

    def name_for(self, result: Value) -> str:
        """The name under which to define the result's buffer."""

    def mixed(self, item: Mixed) -> Index: ...

    def index(self, item: Index) -> Value:
        """A number is given a constant, unless one is in sight."""

    def sizes(self, shaped: Operand | Value) -> list[Index]: ...

    def owes(self, kind: Literal["allocation", "copy"]) -> bool: ...

    def allocate(self, name: str, type_: MemRefType, sizes: Sequence[Index]) -> Value:
        """`sizes` has one for each dimension."""

    def copy(self, source: Value, target: Value) -> None: ...

    def cast(self, buffer: Value, type_: MemRefType, name: str) -> Value: ...

    def uncast(self, buffer: Value) -> Value | None:
        """What `cast` made it from."""

    def constant_global(self, type_: MemRefType) -> Attribute:
        """A symbol for the op's `value`."""

    def keep(
        self,
        name: str = "",
        *,
        has_results: bool = True,
        operands: Operands | None = None,
        arguments: Mapping[Block, Sequence[Value]] = {},
        attributes: Mapping[str, Attribute | None] = {},
    ) -> None:
        """Let the op stay, with memrefs for its tensors. The rest is as for `Rewriter.update`."""

    def leave(self) -> None:
        """Let the op go on working on tensors."""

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
        out.keep(self.memref_name)


class InPlace(Rewrite):
    """The op loses its results, each of which is the buffer of one of its operands."""

    def written_operand(self, result: Value) -> Operand:
        model = result.op.interface(Bufferizable)
        operand = model and model.forwarded(result)
        if not operand:
            raise InvalidIR("the result has no destination")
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
        out.keep(has_results=False)


def allocate_result(result: Value, out: Writer, sizes: Sequence[Index] | None = None) -> Value:
    """The sizes may be left out for an op that is `Sized`."""
    buffer = out.allocate(
        out.name_for(result), out.type_of(result), out.sizes(result) if sizes is None else sizes
    )
    out.bind(result, buffer)
    return buffer


def get_global(symbol: Attribute, type_: MemRefType, name: str, out: Writer) -> Value:
    return out.builder.value("memref.get_global", (), type_, {"name": symbol}, name=name)


def host_of(op: Operation) -> Operation:
    """The op beside which new ops for `op` can stand."""
    parent = op.block.region.op
    form = parent.interface(Rewrite)
    return host_of(parent) if form and not form.admits_new_ops else op
