"""The ops that steer bufferization, and those between tensors and memrefs."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.checks import sized_by, sizes_conflict
from mlir_lens.dialects.common.sizes import GivenSizes
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link, Refusal, Transfer
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.effects import Effect, MemoryEffects, on_memrefs
from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.interfaces.required import ranked, tensor_type, value_of
from mlir_lens.interfaces.rewriting import Rewrite, Writer, allocate_result
from mlir_lens.interfaces.standard_models import Allocating
from mlir_lens.interfaces.subsets import Subset, SubsetInsertion
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import Attribute, is_true
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX, MemRefType, TensorType
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax

implements("bufferization.clone")(Copies)


@syntax("bufferization.alloc_tensor")
def read_alloc_tensor(parser: OpParser) -> None:
    parser.operands("dynamic_sizes", parser.uses_in("()"), INDEX)
    copied = parser.uses_in("()") if parser.accept("copy") else []
    if parser.accept("size_hint"):
        parser.expect("=")
        parser.operand("size_hint", parser.use(), INDEX)
    parser.attr_dict()
    parser.expect(":")
    # After release 22, a dialect's own tensor types are allowed too.
    type_ = parser.type() if parser.peek("!") else parser.type_of(TensorType, "a tensor type")
    parser.operands("copy", copied, type_)
    parser.results = [type_]


@prints("bufferization.alloc_tensor")
def print_alloc_tensor(out: OpPrinter) -> str:
    sizes, copied, hint = map(out.uses, ("dynamic_sizes", "copy", "size_hint"))
    clauses = (copied and f" copy({copied})") + (hint and f" size_hint={hint}")
    return f"({sizes}){clauses}{out.dictionary()} : {out.spell.listed(out.op.results)}"


@implements("bufferization.alloc_tensor")
class AllocTensor(Allocating, GivenSizes, Rewrite):
    segment = "dynamic_sizes"
    vanishes_unused = True

    def defines_contents(self, result: Value) -> bool:
        return bool(result.op.segment("copy"))

    def size(self, result: Value, dimension: int) -> Mixed | Extent:
        copied = result.op.segment("copy")
        return Extent(copied[0], dimension) if copied else super().size(result, dimension)

    def space(self, result: Value, view: TypeView) -> Attribute | None:
        if stated := result.op.attributes.get("memory_space"):
            return stated
        copied = result.op.segment("copy")
        return view.of(copied[0]).space if copied else super().space(result, view)

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return self.buffer_type(value, view)

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        made = super().transfers(op, decisions, view)
        return [
            *made,
            *(Transfer("copy", op, use, "copy(…) asks for it") for use in op.segment("copy") if made),
        ]

    def write(self, op: Operation, out: Writer) -> None:
        if out.owes("allocation"):
            buffer = allocate_result(op.results[0], out)
            for copied in op.segment("copy"):
                out.copy(out.buffer(copied), buffer)


@checks("bufferization.alloc_tensor")
def check_alloc_tensor(op: Operation) -> Iterator[str]:
    if not op.segment("copy"):
        yield from sized_by("dynamic_sizes")(op)
    elif op.segment("dynamic_sizes"):
        yield "takes its sizes from the tensor that it copies, so it cannot be given any"


@implements("bufferization.dealloc_tensor")
class DeallocTensor(Bufferizable, Rewrite):
    memref_name = "memref.dealloc"

    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access()


@implements("bufferization.materialize_in_destination")
class Materialize(Bufferizable, MemoryEffects, SubsetInsertion, Rewrite):
    def effects(self, op: Operation) -> Sequence[Effect]:
        return on_memrefs("write", op.segment("dest"))

    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        return op.operand("source"), Subset(op.operand("dest"), None)

    def access(self, operand: Operand, facts: Facts) -> Access:
        if operand.index == 0:
            return Access(reads=True, pinned=True)
        return Access(False, True, (Link(operand, operand.op.results[0]),), pinned=True)

    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        return True

    def forwarded(self, result: Value) -> Operand:
        return result.op.operand("dest")

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        source, destination = map(value_of, op.operands)
        origin = decisions.representative(source)
        if destination.is_tensor:
            same = origin is decisions.representative(destination)
        else:
            same = origin.op.name == "bufferization.to_tensor" and origin.op.operands[0].value is destination
        return [Transfer("copy", op, op.operands[0], f"it is materialized in {destination.name}", folds=same)]

    def write(self, op: Operation, out: Writer) -> None:
        source, destination = map(out.buffer, op.operands)
        out.copy(source, destination)
        for result in op.results:
            out.bind(result, destination)


@checks("bufferization.materialize_in_destination")
def check_materialize(op: Operation) -> Iterator[str]:
    source, destination = map(ranked, op.operands)
    if len(op.results) != destination.is_tensor:
        yield "has one result if its destination is a tensor, and none if that is a memref"
    if not destination.is_tensor and "writable" not in op.attributes:
        yield "needs 'writable' for a destination that is a memref"
    if sizes_conflict(source.shape, destination.shape):
        yield f"cannot put {source} into {destination}"


@implements("bufferization.to_tensor")
class ToTensor(Bufferizable, Rewrite):
    def read_only_reason(self, value: Value) -> str | None:
        return None if is_true(value.op.attributes.get("writable")) else "is not marked writable"

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        type_ = value.op.operands[0].type
        if not isinstance(type_, MemRefType):
            raise InvalidIR("not a memref")
        return type_

    def layout_reason(self, value: Value, view: TypeView) -> str:
        return f"{value.name} is the memref {value.op.operands[0].name}"

    def verify(self, op: Operation, decisions: Decisions) -> None:
        analysed = not decisions.facts.options.copy_before_write
        if analysed and op.results[0].uses and not is_true(op.attributes.get("restrict")):
            raise Refusal(
                op, "the analysis needs `restrict` here, the promise that no other tensor has this memref"
            )

    def write(self, op: Operation, out: Writer) -> None:
        result = op.results[0]
        if not all(out.facts.model(use.op) for use in result.uses):
            out.leave()
        out.bind(result, out.buffer(op.operands[0]))


@implements("bufferization.to_buffer")
class ToBuffer(Bufferizable, Rewrite):
    writes_without_analysis = True

    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(True, not is_true(operand.op.attributes.get("read_only")))

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        type_ = operand.op.results[0].type
        has_buffer = view.facts.model(value_of(operand).op) and tensor_type(operand).ranked
        return type_ if isinstance(type_, MemRefType) and has_buffer else None

    def becomes(self, operand: Operand) -> Value:
        return operand.op.results[0]

    def write(self, op: Operation, out: Writer) -> None:
        source, result = op.operands[0], op.results[0]
        if not isinstance(result.type, MemRefType) or out.is_untouched(source):
            out.leave()
            return
        buffer = out.buffer(source)
        if buffer.type != result.type:
            buffer = out.cast(buffer, result.type, out.name_for(result))
        out.bind(result, buffer)
