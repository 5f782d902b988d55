"""The vector ops that read or write a memref or a tensor."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.checks import indexes
from mlir_lens.dialects.common.names import prefixed
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.effects import Effect, MemoryEffects, on_memrefs
from mlir_lens.interfaces.indices import Mixed, constant
from mlir_lens.interfaces.places import AccessesPlace, Place
from mlir_lens.interfaces.required import ranked, tensor_type
from mlir_lens.interfaces.rewriting import InPlace, Rewrite
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.subsets import Slice, Subset, SubsetExtraction, SubsetInsertion
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, is_true
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX, ShapedType, VectorType
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted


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


def _place(op: Operation, vector: Operand | Value) -> Place:
    base, part = _accessed(op, vector)
    if part is None or not isinstance(vector.type, VectorType) or not isinstance(base.type, ShapedType):
        raise InvalidIR("the op does not move a vector")
    stated, in_bounds = op.attributes.get("permutation_map"), op.attributes.get("in_bounds")
    flags = in_bounds.items if isinstance(in_bounds, ArrayAttr) else ()
    minor = tuple(map(Dim, range(base.type.rank - vector.type.rank, base.type.rank)))
    return Place(
        base,
        vector,
        part,
        stated.results if isinstance(stated, AffineMapAttr) else minor,
        is_measured=not any(vector.type.scalable) and not isinstance(base.type.element, VectorType),
        is_masked=bool(op.segment("mask")) or op.block.region.op.has("MaskingOpInterface"),
        clips=sum(map(is_true, flags)) < vector.type.rank,
    )


@implements("vector.transfer_read")
class TransferRead(Bufferizable, Rewrite, MemoryEffects, SubsetExtraction, AccessesPlace):
    def place(self, op: Operation) -> Place:
        return _place(op, op.results[0])

    def effects(self, op: Operation) -> Sequence[Effect]:
        return on_memrefs("read", op.segment("base"))

    def extracted(self, op: Operation) -> Subset:
        return _accessed(op, op.results[0])


@implements("vector.transfer_write")
class TransferWrite(DestinationStyle, InPlace, MemoryEffects, SubsetInsertion, AccessesPlace):
    destination = "base"

    def effects(self, op: Operation) -> Sequence[Effect]:
        return on_memrefs("write", op.segment("base"))

    def place(self, op: Operation) -> Place:
        return _place(op, op.operands[0])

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


@implements("vector.load", "vector.store")
class WholeVector(AccessesPlace):
    def place(self, op: Operation) -> Place:
        # What such an op does beyond the bounds is up to the target.
        return _place(op, op.results[0] if op.results else op.operands[0])


@implements("vector.gather")
class Gather(Bufferizable, Rewrite):
    pass


@implements("vector.scatter")
class Scatter(DestinationStyle, InPlace):
    destination = "base"


checks(
    *prefixed("vector.", "load store maskedload maskedstore expandload compressstore"),
    "vector.transfer_read",
    "vector.transfer_write",
)(indexes("base"))
checks("vector.gather", "vector.scatter")(indexes("base", "offsets"))


@checks("vector.transfer_read", "vector.transfer_write")
def check_transfer(op: Operation) -> Iterator[str]:
    base = ranked(op.operand("base"))
    vector = ranked(op.operands[0] if op.segment("valueToStore") else op.results[0])
    rank = vector.rank - (base.element.rank if isinstance(base.element, VectorType) else 0)
    mapping, flags = op.attributes.get("permutation_map"), op.attributes.get("in_bounds")
    if isinstance(mapping, AffineMapAttr) and (mapping.dims, len(mapping.results)) != (base.rank, rank):
        yield f"needs a permutation_map from {counted(base.rank, 'dimension')} to {rank}"
    if mapping is None and rank > max(base.rank, 1):
        yield f"needs a permutation_map, as {vector} has a higher rank than {base}"
    if isinstance(flags, ArrayAttr) and len(flags.items) != rank:
        yield f"has {counted(len(flags.items), 'flag')} in in_bounds, but needs {rank}"
