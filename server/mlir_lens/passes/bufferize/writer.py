"""Rewrites one op: first the new buffers and casts of its operands, then what its model asks for."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import transfers_of
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.bufferization_records import Callee, Refusal, Transfer
from mlir_lens.interfaces.indices import Mixed
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import Rewrite, host_of
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.bufferize.constants import ConstantGlobals, alignment_attribute
from mlir_lens.passes.bufferize.draft import Draft, Kept
from mlir_lens.passes.bufferize.values import Values
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder, Operands
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.ops import CopyOp, Index


class Surroundings(Protocol):
    analysis: Bufferization
    copy_op: CopyOp
    draft: Draft
    values: Values

    def globals_for(self, op: Operation) -> ConstantGlobals: ...

    def rewrite_regions(self, op: Operation) -> None: ...


class OpWriter:
    """The `Writer` of interfaces/rewriting.py."""

    def __init__(self, op: Operation, form: Rewrite, around: Surroundings) -> None:
        self._op, self._form, self._around = op, form, around
        self._analysis, self._values, self._draft = around.analysis, around.values, around.draft
        self.facts = around.analysis.facts
        self._host = host_of(op)
        self.builder = self._draft.before(self._host, op)
        self._owed: list[Transfer] = []
        self._handed: dict[Operand, Value] = {}
        self._arguments: dict[Block, Sequence[Value]] = {}
        self._is_kept = self._regions_done = False
        # The results that get a copy of the view that the op makes.
        self._copied: dict[Value, list[Transfer]] = {}

    def run(self) -> bool:
        """Returns whether the ops in the regions are still to be rewritten."""
        op, own = self._op, []
        moves: dict[Operand, list[Transfer]] = {}
        for transfer in transfers_of(self._analysis, op):
            if not transfer.replaces_subject:
                own.append(transfer)
            elif isinstance(transfer.subject, Value):
                self._copied.setdefault(transfer.subject, []).append(transfer)
            else:
                moves.setdefault(transfer.subject, []).append(transfer)
        for operand in op.operands:
            if operand.is_tensor:
                self._prepare(operand, moves.get(operand, []))
        self._owed = own
        self._form.write(op, self)
        assert not self._owed, f"{op.name} left out a transfer"
        if not self._is_kept:
            self._draft.erased.append(op)
        for result in self._copied:
            if result.name:
                self._copy_view(result)
        return bool(op.regions) and self._enter_regions()

    def _prepare(self, operand: Operand, moves: list[Transfer]) -> None:
        required = self._analysis.types.required(operand) or self._predicted(operand, moves)
        if not moves and not required:
            return
        value, self._owed = value_of(operand), moves
        result = self._form.becomes(operand)
        buffer = None
        while moves:
            type_ = layouts.identity(tensor_type(value), self._analysis.types.of_value(value).space)
            is_last = sum(move.kind == "allocation" for move in moves) == 1
            if is_last and required and not layouts.casts_safely(type_, required):
                type_ = layouts.identity(required, required.space)
                type_ = type_ if layouts.casts_safely(type_, required) else required
            copies = moves[1:] and moves[1].kind == "copy"
            is_final = result and is_last and required in (None, type_)
            name = (
                self.name_for(result) if result and is_final else derived(value, "copy" if copies else "new")
            )
            earlier, buffer = buffer, self.allocate(name, type_, self.sizes(value))
            if copies:
                self.copy(earlier or self.contents(value), buffer)
        buffer = buffer or self.contents(value)
        if required and buffer.type != required:
            buffer = self.cast(buffer, required, self.name_for(result) if result else derived(value, "cast"))
        self._handed[operand] = buffer

    def _predicted(self, operand: Operand, moves: list[Transfer]) -> MemRefType | None:
        """The pass comes to a loop's body before the loop, and may guess a looser type for its argument."""
        value, types = value_of(operand), self._analysis.types
        if (
            moves
            or not value.is_argument
            or not self.facts.access(operand).links
            or not self.facts.model(value.op)
        ):
            return None
        predicted = types.view(self._op).of_value(value)
        return None if predicted == types.of_value(value) else predicted

    def _copy_view(self, result: Value) -> None:
        self._owed = self._copied[result]
        view, alone = self.contents(result), len(self._op.results) == 1
        name = self._values.take_name(result) if alone else derived(result, "copy")
        copy = self.allocate(name, self._analysis.types.of_value(result), self.sizes(result))
        if self.owes("copy"):
            self.copy(view, copy)
        self.bind(result, copy)

    def builder_within(self, block: Block) -> Builder:
        return self._draft.at_start(block, self._op)

    def signature(self, function: Operation) -> Callee:
        callee = self._analysis.as_callee(function)
        if callee is None:
            raise Refusal(function, "the memref types of this function's signature cannot be worked out")
        return callee

    def buffer(self, operand: Operand) -> Value:
        return self._handed.get(operand) or self.contents(value_of(operand))

    def scalar(self, operand: Operand) -> Value:
        return self._values.unchanged(operand)

    def is_untouched(self, operand: Operand) -> bool:
        return operand not in self._handed and self.facts.model(value_of(operand).op) is None

    def hand(self, operand: Operand, buffer: Value) -> None:
        self._handed[operand] = buffer

    def contents(self, value: Value) -> Value:
        if isinstance(value.type, MemRefType):
            return self._values.replacements.get(value, value)
        return self._values.buffer_of(value)

    def bind(self, value: Value, new: Value) -> None:
        self._values.replacements[value] = new

    def type_of(self, value: Value) -> MemRefType:
        return self._analysis.types.made(value)

    def name_for(self, result: Value) -> str:
        return derived(result, "view") if result in self._copied else self._values.take_name(result)

    def mixed(self, item: Mixed) -> Index:
        return item if isinstance(item, int) else self.scalar(item)

    def index(self, item: Index) -> Value:
        if isinstance(item, Value):
            return item
        constant = self._values.index_before(self._host, item)
        if constant is None:
            constant = ops.index(self._draft.before(self._host, self._op), item)
            self._values.note_index(self._host.block, item, constant)
        return constant

    def sizes(self, shaped: Operand | Value) -> list[Index]:
        value = shaped if isinstance(shaped, Value) else value_of(shaped)
        shape = tensor_type(value).shape
        return [
            self._dynamic_size(value, number) if size is None else size for number, size in enumerate(shape)
        ]

    def _dynamic_size(self, value: Value, dimension: int) -> Value:
        size = IndexValues().size(value, dimension)
        if not isinstance(size, tuple):
            return self.index(self.mixed(size))
        # An allocation that nothing else needs is left out, so only an earlier buffer can tell its size.
        shaped, dimension = (value, dimension) if value in self._values.replacements else size
        buffer = self.contents(shaped)
        return ops.dim(self.builder, buffer, self.index(dimension), derived(shaped, f"dim{dimension}"))

    def owes(self, kind: Literal["allocation", "copy"]) -> bool:
        return any(transfer.kind == kind for transfer in self._owed)

    def _carry_out(self, kind: Literal["allocation", "copy"]) -> None:
        del self._owed[[transfer.kind for transfer in self._owed].index(kind)]

    def allocate(self, name: str, type_: MemRefType, sizes: Sequence[Index]) -> Value:
        self._carry_out("allocation")
        dynamic = [
            self.index(size) for size, static in zip(sizes, type_.shape, strict=True) if static is None
        ]
        return ops.alloc(self.builder, type_, dynamic, name, alignment_attribute(self.facts.options))

    def copy(self, source: Value, target: Value) -> None:
        self._carry_out("copy")
        ops.copy(self.builder, source, target, self._around.copy_op)

    def cast(self, buffer: Value, type_: MemRefType, name: str) -> Value:
        cast = ops.cast(self.builder, buffer, type_, name)
        if cast is not buffer:
            self._values.cast_from[cast] = buffer
        return cast

    def uncast(self, buffer: Value) -> Value | None:
        return self._values.cast_from.get(buffer)

    def constant_global(self, type_: MemRefType) -> Attribute:
        return self._around.globals_for(self._op).symbol(self._op, type_)

    def keep(
        self,
        name: str = "",
        *,
        has_results: bool = True,
        operands: Operands | None = None,
        arguments: Mapping[Block, Sequence[Value]] = {},
        attributes: Mapping[str, Attribute | None] = {},
    ) -> None:
        op = self._op
        if operands is None:
            operands = [self.buffer(use) if use.is_tensor else self.scalar(use) for use in op.operands]
        results = [*map(self._as_memref, op.results)] if has_results else []
        self._arguments.update(arguments)
        self._draft.kept[op] = Kept(name, operands, results, self._arguments, attributes)
        self._stay()

    def _stay(self) -> None:
        self._is_kept = True
        if self._host is self._op:
            self.builder = self._draft.after(self._op, self._op)

    def _as_memref(self, value: Value) -> Value:
        if not value.is_tensor:
            return value
        if value in self._copied and value.name and len(self._op.results) == 1:
            buffer = self.builder.argument(self.type_of(value), self.name_for(value))
        else:
            buffer = Value(value.name, self.type_of(value), value.owner, value.index)
        self._values.named.add(value)
        self.bind(value, buffer)
        return buffer

    def leave(self) -> None:
        for use in self._op.operands:
            if handed := self._handed.get(use):
                tensor = ops.to_tensor(self.builder, handed, tensor_type(use), derived(use.value, "tensor"))
                self._draft.rebound[use] = tensor
            else:
                self._draft.rebound[use] = self._values.unchanged(use)
        self._values.tensors.update((value, value) for value in (*self._op.results, *self._op.arguments))
        self._arguments = {block: block.arguments for region in self._op.regions for block in region.blocks}
        self._stay()

    def rename(self, inner: Operation, name: str) -> None:
        self._draft.kept[inner] = Kept(name)

    def rewrite_regions(self) -> None:
        if self._enter_regions():
            self._around.rewrite_regions(self._op)

    def _enter_regions(self) -> bool:
        if self._regions_done:
            return False
        self._regions_done = True
        for block in [block for region in self._op.regions for block in region.blocks]:
            if block not in self._arguments and any(value.is_tensor for value in block.arguments):
                self._arguments[block] = [*map(self._as_memref, block.arguments)]
        return True
