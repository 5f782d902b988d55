"""Whether a transfer overwrites a whole tensor."""

from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.places import AccessesPlace
from mlir_lens.interfaces.unseen_accesses import WritesPartly
from mlir_lens.ir.attributes import ElementsAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand
from mlir_lens.ir.types import TensorType, VectorType


def _sets_every_lane(mask: Operand) -> bool:
    op = mask.value.defining_op if mask.value else None
    if op is None or not isinstance(mask.type, VectorType):
        return False
    if op.name == "vector.create_mask":
        bounds = [*map(constant, op.operands)]
    elif op.name == "vector.constant_mask":
        bounds = [*integers(op.attributes.get("mask_dim_sizes"))]
    else:
        value = op.attributes.get("value") if op.has("ConstantLike") else None
        return isinstance(value, ElementsAttr) and not {"0", "f"} & set(value.body)
    return all((bound or 0) >= (size or 0) for bound, size in zip(bounds, mask.type.shape, strict=False))


@implements("vector.transfer_write")
class TransferWrite(WritesPartly):
    def gap(self, destination: Operand) -> str | None:
        op, tensor = destination.op, destination.type
        if not all(map(_sets_every_lane, op.segment("mask"))):
            return "its mask turns some off"
        accesses = op.interface(AccessesPlace)
        assert accesses
        place = accesses.place(op)
        if not place.is_measured or not isinstance(tensor, TensorType):
            return None
        sizes = zip(map(constant, place.slice.sizes), tensor.shape, strict=False)
        return (
            "the vector does not cover them" if any((n or 0) < (whole or 0) for n, whole in sizes) else None
        )
