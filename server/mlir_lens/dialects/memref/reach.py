"""Which elements the memref ops get at."""

from collections.abc import Sequence

from mlir_lens.interfaces.execution import formula_of
from mlir_lens.interfaces.reach import (
    Permutes,
    Reach,
    Reaches,
    ReachesElement,
    ReachesSlice,
    Regroups,
    Stretch,
    Sweeps,
)
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.layouts import element_bytes
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import MemRefType

implements("memref.load", "memref.store", "memref.atomic_rmw", "memref.generic_atomic_rmw")(ReachesElement)
implements("memref.subview")(ReachesSlice)
implements("memref.expand_shape", "memref.collapse_shape")(Regroups)
implements("memref.copy")(Sweeps)


@implements("memref.transpose")
class Transposes(Permutes):
    def order(self, op: Operation) -> Sequence[int]:
        permutation = op.attributes.get("permutation")
        results = permutation.results if isinstance(permutation, AffineMapAttr) else ()
        return [it.position for it in results if isinstance(it, Dim)]


@implements("memref.view")
class ReachesBytes(Reaches):
    def reach(self, op: Operation) -> Reach | None:
        type_ = op.results[0].type
        if not isinstance(type_, MemRefType) or type_.element_count is None:
            return None
        size = type_.element_count * (element_bytes(type_.element) or 0)
        return Reach(op.operands[0], [Stretch(formula_of(op.operands[1]), size)], is_exact=False)
