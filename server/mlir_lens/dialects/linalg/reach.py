"""How the structured ops go over their operands."""

from collections.abc import Hashable, Mapping, Sequence

from mlir_lens.dialects.linalg.indexing import named_subscripts
from mlir_lens.dialects.linalg.structured import Structured
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.execution import VisitsElements
from mlir_lens.interfaces.reach import Sweeps
from mlir_lens.ir.affine import Dim, substitute
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, IntegerAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType, Sizes, TensorType


def _shape(operand: Operand) -> Sizes:
    return operand.type.shape if isinstance(operand.type, MemRefType | TensorType) else ()


def _map_of(operand: Operand) -> AffineMapAttr | None:
    maps = operand.op.attributes.get("indexing_maps")
    own = maps.items[operand.index] if isinstance(maps, ArrayAttr) and maps.items[operand.index :] else None
    return own if isinstance(own, AffineMapAttr) and not own.symbols else None


def _by_map(operand: Operand) -> Sequence[Hashable] | None:
    own = _map_of(operand)
    if own is None or any(substitute(result, [0] * own.dims, []) != 0 for result in own.results):
        return None
    return [result.position if isinstance(result, Dim) else None for result in own.results]


@implements("LinalgStructuredInterface")
class LoopNest(Sweeps):
    is_unordered = False

    def subscripts(self, operand: Operand) -> Sequence[Hashable] | None:
        op, rank = operand.op, len(_shape(operand))
        if "indexing_maps" in op.attributes:
            return _by_map(operand)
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

    def reverses(self, operand: Operand) -> bool:
        own = _map_of(operand)
        return own is not None and any(
            size
            and size > 1
            and [substitute(result, [at] * own.dims, []) for at in (0, size - 1)] == [size - 1, 0]
            for result, size in zip(own.results, _shape(operand), strict=False)
        )

    def uses_elements(self, operand: Operand) -> bool:
        model = operand.op.interface(Bufferizable)
        return isinstance(model, Structured) and model.reads(operand)


@implements("linalg.generic")
class Payload(VisitsElements):
    def indices(self, op: Operation) -> Mapping[Value, tuple[Value, int]]:
        extents = {
            loop: (use.value, at)
            for use in op.operands
            for at, loop in enumerate(_by_map(use) or ())
            if use.value and loop is not None
        }
        body = (it for block in op.regions[0].blocks for it in block.ops if it.name == "linalg.index")
        given = ((it.results[0], it.attributes.get("dim")) for it in body if it.results)
        loops = {index: loop.value for index, loop in given if isinstance(loop, IntegerAttr)}
        return {index: extents[loop] for index, loop in loops.items() if loop in extents}
