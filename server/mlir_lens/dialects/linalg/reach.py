"""How the structured ops go over their operands."""

from collections.abc import Hashable, Sequence

from mlir_lens.dialects.linalg.indexing import named_subscripts
from mlir_lens.dialects.linalg.structured import Structured
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.reach import Sweeps
from mlir_lens.ir.affine import Dim, substitute
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand
from mlir_lens.ir.types import MemRefType, Sizes, TensorType


def _shape(operand: Operand) -> Sizes:
    return operand.type.shape if isinstance(operand.type, MemRefType | TensorType) else ()


def _by_map(operand: Operand, maps: ArrayAttr) -> Sequence[Hashable] | None:
    own = maps.items[operand.index] if operand.index < len(maps.items) else None
    if not isinstance(own, AffineMapAttr) or own.symbols:
        return None
    if any(substitute(result, [0] * own.dims, []) != 0 for result in own.results):
        return None
    return [result.position if isinstance(result, Dim) else None for result in own.results]


@implements("LinalgStructuredInterface")
class LoopNest(Sweeps):
    is_unordered = False

    def subscripts(self, operand: Operand) -> Sequence[Hashable] | None:
        op, rank = operand.op, len(_shape(operand))
        if isinstance(maps := op.attributes.get("indexing_maps"), ArrayAttr):
            return _by_map(operand, maps)
        dialect, _, name = op.name.partition(".")
        if dialect != "linalg":
            return None
        if named := named_subscripts(name, [*map(_shape, op.operands)]):
            if len(named) != len(op.operands):
                return None
            # Only the image of a convolution or pooling is indexed by sums of loops.
            return [
                letter if letter != "-" else (operand.index, at) if operand.index else None
                for at, letter in enumerate(named[operand.index])
            ]
        if name == "transpose" and operand.index:
            return integers(op.attributes.get("permutation"))
        left_out = integers(op.attributes.get("dimensions"))
        loops = max(len(_shape(use)) for use in op.operands)
        return (
            [loop for loop in range(loops) if loop not in left_out]
            if left_out and rank < loops
            else range(rank)
        )

    def uses_elements(self, operand: Operand) -> bool:
        model = operand.op.interface(Bufferizable)
        return isinstance(model, Structured) and model.reads(operand)
