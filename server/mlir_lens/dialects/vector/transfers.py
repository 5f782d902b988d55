"""The vector ops that can read or write a tensor."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import (
    Bufferizable,
    Decisions,
    DestinationStyle,
    Facts,
    Link,
    Refusal,
    Yielding,
    tensor_type,
)
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import Effect, EffectKind, MemoryEffects
from mlir_lens.interfaces.indices import Mixed, constant
from mlir_lens.interfaces.subsets import Slice, Subset, SubsetExtraction, SubsetInsertion
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value, implicit_terminator
from mlir_lens.ir.types import INDEX, MemRefType, ShapedType, VectorType
from mlir_lens.syntax.parser import OpParser, syntax


def _read_mask_and_types(parser: OpParser) -> None:
    if parser.accept(","):
        parser.operand("mask", parser.use(), None)
    parser.attr_dict()
    parser.expect(":")


@syntax("vector.transfer_read")
def read_transfer_read(parser: OpParser) -> None:
    base = parser.use()
    parser.operands("indices", parser.uses_in("[]"), INDEX)
    parser.expect(",")
    padding = parser.use()
    _read_mask_and_types(parser)
    shaped = parser.type_of(ShapedType, "a memref or tensor type")
    parser.expect(",")
    parser.operand("base", base, shaped)
    parser.operand("padding", padding, shaped.element)
    parser.results = [parser.type_of(VectorType, "a vector type")]


@syntax("vector.transfer_write")
def read_transfer_write(parser: OpParser) -> None:
    stored = parser.use()
    parser.expect(",")
    base = parser.use()
    parser.operands("indices", parser.uses_in("[]"), INDEX)
    _read_mask_and_types(parser)
    parser.operand("valueToStore", stored, parser.type_of(VectorType, "a vector type"))
    parser.expect(",")
    shaped = parser.type_of(ShapedType, "a memref or tensor type")
    parser.operand("base", base, shaped)
    parser.results = [shaped] if shaped.is_tensor else []


def _accessed(op: Operation, vector: Operand | Value) -> Subset:
    indices = op.segment("indices")
    shape = vector.type.shape if isinstance(vector.type, VectorType) else ()
    stated = op.attributes.get("permutation_map")
    minor = [*map(Dim, range(len(indices)))][max(len(indices) - len(shape), 0) :]
    sizes: list[Mixed] = [1] * len(indices)
    for result, size in zip(
        stated.results if isinstance(stated, AffineMapAttr) else minor, shape, strict=False
    ):
        if isinstance(result, Dim) and size is not None:
            sizes[result.position] = size
    return Subset(op.operand("base"), Slice(indices, sizes, [1] * len(indices)))


def _on_memref(kind: EffectKind, op: Operation) -> Sequence[Effect]:
    base = op.operand("base")
    return [Effect(kind, base)] if isinstance(base.type, MemRefType) else []


@implements("vector.transfer_read")
class TransferRead(Bufferizable, MemoryEffects, SubsetExtraction):
    def effects(self, op: Operation) -> Sequence[Effect]:
        return _on_memref("read", op)

    def extracted(self, op: Operation) -> Subset:
        return _accessed(op, op.results[0])


@implements("vector.transfer_write")
class TransferWrite(DestinationStyle, MemoryEffects, SubsetInsertion):
    destination = "base"

    def effects(self, op: Operation) -> Sequence[Effect]:
        return _on_memref("write", op)

    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        return op.operands[0], _accessed(op, op.operands[0])

    def reads(self, operand: Operand) -> bool:
        op, shape = operand.op, tensor_type(operand).shape
        if op.block.region.op.name == "vector.mask" or any(
            constant(index) != 0 for index in op.segment("indices")
        ):
            return True
        vector = op.operands[0].type
        written = vector.shape if isinstance(vector, VectorType) else ()
        return None in shape or any(
            (whole or 0) > (part or 0) for whole, part in zip(shape, written, strict=False)
        )


@implements("vector.gather")
class Gather(Bufferizable):
    pass


@implements("vector.scatter")
class Scatter(DestinationStyle):
    destination = "base"


@syntax("vector.mask")
def read_mask(parser: OpParser) -> None:
    mask = parser.use()
    passthru = [parser.use()] if parser.accept(",") else []
    parser.region()
    parser.attr_dict()
    parser.expect(":")
    parser.operand("mask", mask, parser.type())
    parser.results = types = parser.optional_arrow_types()
    parser.operands("passthru", passthru, types[: len(passthru)])


@implements("vector.mask")
class Mask(Bufferizable, RegionFlow):
    def make_implicit_terminator(self, op: Operation) -> Operation | None:
        blocks = op.regions[0].blocks if op.regions else []
        if not blocks or not blocks[0].ops or blocks[0].terminator:
            return None
        return implicit_terminator("vector.yield", blocks[0], blocks[0].ops[0].results)

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        end = facts.implicit_terminator(value.op) or value.op.regions[0].blocks[0].ops[-1]
        return [Link(end.operands[value.index], value)]

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for masked in op.children:
            for operand in masked.operands:
                if operand.is_tensor and not decisions.in_place(operand):
                    raise Refusal(
                        op, f"{operand.name} would have to be copied, which vector.mask does not allow"
                    )


@implements("vector.yield")
class Yield(Yielding):
    pass
