"""What the structured ops have in common. Each reads an operand only if its payload uses it."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.checks import show_sizes
from mlir_lens.dialects.common.clauses import read_operands_in_parentheses
from mlir_lens.interfaces.bufferizable import Decisions, Facts
from mlir_lens.interfaces.bufferization_records import Access, Refusal
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.effects import Effect, MemoryEffects, on_memrefs
from mlir_lens.interfaces.required import stated
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, DenseArrayAttr, DialectAttr, integers
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import DialectType, ShapedType, TensorType, Type
from mlir_lens.rewrite.printing.printer import OpPrinter
from mlir_lens.syntax.formats.interpreter import read_properties
from mlir_lens.syntax.parser import OpParser
from mlir_lens.text.display import counted


def read_ins_and_outs(parser: OpParser) -> list[Type]:
    """The op's first operand group is its inputs and its second its outputs, whose types are returned."""
    read_properties(parser)
    parser.attr_dict()
    types: list[Type] = []
    for word, declared in zip(("ins", "outs"), parser.definition.operands, strict=False):
        types = read_operands_in_parentheses(parser, declared.name) if parser.accept(word) else []
    if not types and not parser.peek("{"):
        parser.expected("'outs'")
    return types


def print_ins_and_outs(out: OpPrinter) -> str:
    groups = zip(("ins", "outs"), out.op.operands, strict=True)
    return "".join(f" {word}({out.typed_uses(group)})" for word, group in groups if out.op.operands[group])


def print_numbers(out: OpPrinter, name: str) -> str:
    return f" {name} = {show_sizes(integers(out.take(name)))}"


def read_with_tensor_results(parser: OpParser, numbers: str | None) -> None:
    parser.results = [type_ for type_ in read_ins_and_outs(parser) if type_.is_tensor]
    if numbers:
        parser.expect(numbers, "=")
        parser.attributes[numbers] = DenseArrayAttr(parser.delimited("[]", parser.integer))


class Structured(DestinationStyle, MemoryEffects):
    destination = "outputs"

    def implicit_payload_uses(self, operand: Operand) -> bool:
        return True

    def reads(self, operand: Operand) -> bool:
        regions = operand.op.regions
        if not regions:
            return self.implicit_payload_uses(operand)
        arguments = regions[0].arguments
        return operand.index < len(arguments) and bool(arguments[operand.index].uses)

    def effects(self, op: Operation) -> Sequence[Effect]:
        outputs = op.segment(self.destination)
        # MLIR reports a read of every input, even of one that the payload ignores.
        read = [use for use in op.operands if use not in outputs or self.reads(use)]
        return on_memrefs("read", read, full_region=True) + on_memrefs("write", outputs, full_region=True)

    def access(self, operand: Operand, facts: Facts) -> Access:
        if len(operand.op.results) != len(operand.op.segment(self.destination)):
            return Access(self.reads(operand), operand.role == self.destination)
        return super().access(operand, facts)

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if any(map(is_memref, op.operands)):
            raise Refusal(op, f"{op.name} has both tensors and memrefs as operands")


def _is_sparse(operand: Operand) -> bool:
    encoding = operand.type.encoding if isinstance(operand.type, TensorType) else None
    return isinstance(encoding, DialectAttr) and encoding.name == "sparse_tensor.encoding"


class Elementwise(Structured):
    def implicit_payload_uses(self, operand: Operand) -> bool:
        return operand.role != self.destination

    def is_indexed_plainly(self, operand: Operand) -> bool:
        maps = operand.op.attributes.get("indexing_maps")
        own = maps.items[operand.index] if isinstance(maps, ArrayAttr) else None
        return own is None or (isinstance(own, AffineMapAttr) and own.is_identity)

    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        plain = self.is_indexed_plainly(read) and self.is_indexed_plainly(write)
        return plain and not any(map(_is_sparse, read.op.operands))


def outputs_of(op: Operation) -> Sequence[Operand]:
    return op.segment("outputs") or op.segment("inits") or op.segment("init") or op.segment("output")


def check_results(op: Operation) -> Iterator[str]:
    outputs = [*map(stated, outputs_of(op))]
    tensors = [type_ for type_ in outputs if type_.is_tensor]
    if any(isinstance(type_, DialectType) for type_ in outputs):
        return
    if len(tensors) != len(op.results):
        yield f"has {counted(len(tensors), 'tensor')} in 'outs', but {counted(len(op.results), 'result')}"
    for tensor, result in zip(tensors, map(stated, op.results), strict=True):
        if surely_differ(tensor, result):
            yield f"writes into {tensor}, so its result cannot be {result}"


def dimension_faults(op: Operation, larger: ShapedType, smaller: ShapedType) -> Iterator[str]:
    listed = integers(op.attribute("dimensions"))
    rest = tuple(size for at, size in enumerate(larger.shape) if at not in listed)
    if len(rest) + len(listed) != larger.rank or rest != smaller.shape:
        yield f"needs {larger} without the dimensions {show_sizes(listed)} to have the shape of {smaller}"
