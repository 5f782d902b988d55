"""Whether the indexing map of an output reaches all its elements."""

from collections.abc import Sequence
from itertools import product
from math import prod

from mlir_lens.interfaces.unseen_accesses import WritesPartly
from mlir_lens.ir import affine
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.remembered import per_parse
from mlir_lens.ir.types import Size, TensorType

_MOST_POINTS_TRIED = 20_000


def _shape(operand: Operand) -> Sequence[Size]:
    return operand.type.shape if isinstance(operand.type, TensorType) else ()


def _loop_sizes(op: Operation, maps: Sequence[AffineMapAttr]) -> list[Size]:
    sizes: list[Size] = [None] * maps[0].dims
    for operand, map_ in zip(op.operands, maps, strict=False):
        for result, size in zip(map_.results, _shape(operand), strict=False):
            if isinstance(result, affine.Dim) and size is not None and result.position < len(sizes):
                sizes[result.position] = size
    return sizes


def _misses_elements(map_: AffineMapAttr, loops: Sequence[Size], shape: Sequence[Size]) -> bool:
    """False where that is not certain."""
    if map_.symbols or map_.dims != len(loops) or 0 in shape:
        return False
    if 0 in loops:
        return True
    spread = [result for result, size in zip(map_.results, shape, strict=False) if size != 1]
    if len(set(spread)) < len(spread) or any(isinstance(result, int) for result in spread):
        return True
    if all(isinstance(result, affine.Dim) for result in spread):
        return False
    used = {leaf for result in spread for leaf in affine.leaves(result)}
    counts = [size if affine.Dim(loop) in used else 1 for loop, size in enumerate(loops)]
    if None in counts or None in shape:
        return any(map(_skips_indices, spread))
    points, elements = prod(filter(None, counts)), prod(filter(None, shape))
    if points < elements or points > _MOST_POINTS_TRIED:
        return points < elements
    every = product(*(range(count or 0) for count in counts))
    return len({tuple(affine.substitute(result, at, ()) for result in spread) for at in every}) < elements


def _skips_indices(expr: affine.AffineExpr) -> bool:
    """Whether it starts above 0 or has a stride, whatever the sizes of the loops."""
    if not isinstance(expr, affine.Binary) or not isinstance(expr.right, int):
        return False
    if expr.operator == "+":
        return expr.right > 0 and (isinstance(expr.left, affine.Dim) or _skips_indices(expr.left))
    return expr.operator == "*" and expr.right > 1


@per_parse
def _skips_elements(op: Operation, output: int) -> bool:
    listed = op.attributes.get("indexing_maps")
    items = listed.items if isinstance(listed, ArrayAttr) else ()
    maps = [item for item in items if isinstance(item, AffineMapAttr)]
    if len(maps) != len(op.operands):
        return False
    return _misses_elements(maps[output], _loop_sizes(op, maps), _shape(op.operands[output]))


@implements("linalg.generic", "linalg.elementwise")
class IndexedOutputs(WritesPartly):
    def gap(self, destination: Operand) -> str | None:
        return "its indexing map skips some" if _skips_elements(destination.op, destination.index) else None
