"""Writes one op: first the new buffers and casts of its operands, then what its model asks for."""

from collections.abc import Sequence
from typing import Literal, Protocol

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import transfers_of
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.bufferization_records import Callee, Refusal, Transfer
from mlir_lens.interfaces.indices import Mixed
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import Buffer, Index, Rewrite, host_of
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.terms import Term
from mlir_lens.ir.types import MemRefType
from mlir_lens.refactor.bufferize.constants import ConstantGlobals, alignment_attribute
from mlir_lens.refactor.bufferize.draft import Draft, names_by_slot, render
from mlir_lens.refactor.bufferize.values import Values, spell, to_tensor
from mlir_lens.refactor.toolkit.statements import buffer_copy
from mlir_lens.syntax.pieces import Pieces, find_kind, label_pieces, location_of, pieces_of
from mlir_lens.workspace.settings import CopyOp


class Surroundings(Protocol):
    analysis: Bufferization
    copy_op: CopyOp
    draft: Draft
    values: Values
    renamed: dict[Operation, str]

    def globals_for(self, op: Operation) -> ConstantGlobals: ...

    def rewrite_regions(self, op: Operation) -> None: ...


class OpWriter:
    """The `Writer` of interfaces/rewriting.py."""

    def __init__(self, op: Operation, form: Rewrite, around: Surroundings) -> None:
        self._op, self._form, self._around = op, form, around
        self._analysis, self._values, self._draft = around.analysis, around.values, around.draft
        self.facts = around.analysis.facts
        self._host = host_of(op)
        self._owed: list[Transfer] = []
        self._handed: dict[Operand, Buffer] = {}
        self._relabelled: set[Block] = set()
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
            self._draft.remove(op)
        for result in self._copied:
            if result.name:
                self._copy_view(result)
        return bool(op.regions) and self._enter_regions()

    def _prepare(self, operand: Operand, moves: list[Transfer]) -> None:
        required = self._analysis.types.required(operand)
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
                self.name_for(result)
                if result and is_final
                else self.fresh(value, "copy" if copies else "new")
            )
            earlier, buffer = buffer, self.allocate(name, type_, self.sizes(value))
            if copies:
                self.copy(earlier or self.contents(value), buffer)
        buffer = buffer or self.contents(value)
        if required and buffer.type != required:
            buffer = self.cast(
                buffer, required, self.name_for(result) if result else self.fresh(value, "cast")
            )
        self._handed[operand] = buffer

    def _copy_view(self, result: Value) -> None:
        self._owed = self._copied[result]
        view, alone = self.contents(result), len(self._op.results) == 1
        name = self._values.take_name(result) if alone else self.fresh(result, "copy")
        type_ = self._analysis.types.of_value(result)
        copy = self.allocate(name, type_, self.sizes(result))
        if self.owes("copy"):
            self.copy(view, copy)
        self.bind(result, copy)

    def signature(self, function: Operation) -> Callee:
        callee = self._analysis.as_callee(function)
        if callee is None:
            raise Refusal(function, "the memref types of this function's signature cannot be worked out")
        return callee

    def buffer(self, operand: Operand) -> Buffer:
        return self._handed.get(operand) or self.contents(value_of(operand))

    def is_untouched(self, operand: Operand) -> bool:
        return operand not in self._handed and self.facts.model(value_of(operand).op) is None

    def hand(self, operand: Operand, buffer: Buffer) -> None:
        self._handed[operand] = buffer

    def contents(self, value: Value) -> Buffer:
        if isinstance(value.type, MemRefType):
            return self._values.buffers.get(value) or Buffer(value.name, value.type)
        return self._values.buffer_of(value)

    def bind(self, value: Value, buffer: Buffer) -> None:
        self._values.buffers[value] = buffer

    def type_of(self, value: Value) -> MemRefType:
        return self._analysis.types.made(value)

    def spell(self, term: Term) -> str:
        return spell(term, self._op)

    def name(self, item: Mixed) -> Index:
        return item if isinstance(item, int) else self._values.unchanged(item)

    def name_for(self, result: Value) -> str:
        return self.fresh(result, "view") if result in self._copied else self._values.take_name(result)

    def fresh(self, origin: Value | None, suffix: str) -> str:
        return self._values.names.derived(origin, suffix)

    def index(self, item: Index) -> str:
        if isinstance(item, str):
            return item
        name = self._values.index_before(self._host, item)
        if name is None:
            name = self.fresh(None, f"c{item}")
            self._draft.before[self._host].append(f"{name} = arith.constant {item} : index")
            self._values.note_index(self._host.block, item, name)
        return name

    def sizes(self, shaped: Operand | Value) -> list[Index]:
        value = shaped if isinstance(shaped, Value) else value_of(shaped)
        shape = tensor_type(value).shape
        return [
            self._dynamic_size(value, number) if size is None else size for number, size in enumerate(shape)
        ]

    def _dynamic_size(self, value: Value, dimension: int) -> str:
        size = IndexValues().size(value, dimension)
        if not isinstance(size, tuple):
            return self.index(self.name(size))
        # An allocation that nothing else needs is left out, so only an earlier buffer can tell its size.
        shaped, dimension = (value, dimension) if value in self._values.buffers else size
        buffer, name = self.contents(shaped), self.fresh(shaped, f"dim{dimension}")
        self.emit(f"{name} = memref.dim {buffer.name}, {self.index(dimension)} : {self.spell(buffer.type)}")
        return name

    def emit(self, statement: str) -> None:
        follows = self._is_kept and self._host is self._op
        statements = self._draft.after if follows else self._draft.before
        statements[self._host].append(statement + location_of(self._op))

    def owes(self, kind: Literal["allocation", "copy"]) -> bool:
        return any(transfer.kind == kind for transfer in self._owed)

    def _settle(self, kind: Literal["allocation", "copy"]) -> None:
        del self._owed[[transfer.kind for transfer in self._owed].index(kind)]

    def allocate(self, name: str, type_: MemRefType, sizes: Sequence[Index]) -> Buffer:
        self._settle("allocation")
        dynamic = [
            self.index(size) for size, static in zip(sizes, type_.shape, strict=True) if static is None
        ]
        alignment = alignment_attribute(self.facts.options.buffer_alignment)
        self.emit(f"{name} = memref.alloc({', '.join(dynamic)}){alignment} : {self.spell(type_)}")
        return Buffer(name, type_)

    def copy(self, source: Buffer, target: Buffer) -> None:
        self._settle("copy")
        copy_op = self._around.copy_op if source.type.ranked and target.type.ranked else "memref.copy"
        first, second = self.spell(source.type), self.spell(target.type)
        self.emit(buffer_copy(copy_op, source.name, first, target.name, second))

    def cast(self, buffer: Buffer, type_: MemRefType, name: str) -> Buffer:
        self.emit(f"{name} = memref.cast {buffer.name} : {self.spell(buffer.type)} to {self.spell(type_)}")
        return Buffer(name, type_, buffer)

    def constant_global(self, type_: MemRefType, literal: str, contents: Attribute) -> str:
        return self._around.globals_for(self._op).symbol(
            self._op, type_, self.spell(type_), literal, contents
        )

    def keep(self, pieces: Pieces | None = None, name: str = "", types: Sequence[MemRefType] = ()) -> None:
        op, values = self._op, self._values
        pieces = pieces or pieces_of(op)
        buffers = {operand: self.buffer(operand) for operand in op.operands if operand.is_tensor}
        operands = [buffers[it].name if it in buffers else values.unchanged(it) for it in op.operands]
        slots = op.shape.operands
        found = [buffers[it].type for it in sorted(buffers, key=lambda it: slots[it.index].slot)]
        renamed = ""
        if pieces[0].kind == "result" or not op.shape.result_groups:
            if len(op.results) == 1 and op.results[0].name and op.results[0] in self._copied:
                renamed = self.name_for(op.results[0])
            for result in op.results:
                if result.is_tensor and result not in values.buffers:
                    found.append(self.type_of(result))
                    self._keep_value(result, renamed or result.name)
        spelled = [*map(self.spell, types or found)]
        self._draft.set_text(op, render(pieces, names_by_slot(op, operands, renamed), spelled, name))
        self._is_kept = True

    def _keep_value(self, value: Value, name: str) -> None:
        self._values.named.add(value)
        self.bind(value, Buffer(name, self.type_of(value)))

    def leave(self) -> None:
        op, names = self._op, []
        for operand in op.operands:
            if handed := self._handed.get(operand):
                names.append(self.fresh(operand.value, "tensor"))
                self.emit(to_tensor(names[-1], handed, value_of(operand)))
            else:
                names.append(self._values.unchanged(operand))
        self._draft.set_text(op, render(pieces_of(op), names_by_slot(op, names), ()))
        self._values.tensors.update((result, result.name) for result in op.results)
        self._is_kept = True

    def relabel(self, block: Block, pieces: Pieces, statements: Sequence[str] = ()) -> None:
        self._relabelled.add(block)
        types = [self.spell(self.type_of(value)) for value in block.arguments if value.is_tensor]
        if block.label:
            self._draft.set_label(block, render(pieces, {}, types)[0])
        if statements:
            self._draft.at_start[block] += statements

    def rename(self, inner: Operation, name: str) -> None:
        self._around.renamed[inner] = name

    def rewrite_regions(self) -> None:
        if self._enter_regions():
            self._around.rewrite_regions(self._op)

    def _enter_regions(self) -> bool:
        if self._regions_done:
            return False
        self._regions_done = True
        for block in [block for region in self._op.regions for block in region.blocks]:
            tensors = [it for it in block.arguments if it.is_tensor and it not in self._values.buffers]
            for value in tensors:
                self._keep_value(value, value.name)
            if tensors and block.label and block not in self._relabelled:
                pieces = label_pieces(block)
                if find_kind(pieces, "tensor"):
                    self.relabel(block, pieces)
        return True
