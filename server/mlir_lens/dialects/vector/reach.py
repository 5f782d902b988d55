"""Which elements the vector ops get at."""

from mlir_lens.interfaces.execution import formula_of
from mlir_lens.interfaces.reach import Reach, Reaches, Stretch
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, is_true
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import ShapedType, VectorType


@implements("vector.transfer_read", "vector.transfer_write", "vector.load", "vector.store")
class MovesVector(Reaches):
    def reach(self, op: Operation) -> Reach | None:
        base, stored = op.operand("base"), op.segment("valueToStore")
        vector = (stored or op.results)[0].type
        if not isinstance(vector, VectorType) or not isinstance(base.type, ShapedType):
            return None
        stretches = [Stretch(formula_of(index)) for index in op.segment("indices")]
        if isinstance(base.type.element, VectorType) or any(vector.scalable):
            return Reach(base, stretches, is_exact=False) if vector == base.type.element else None
        is_transfer = "transfer" in op.name
        stated, in_bounds = op.attributes.get("permutation_map"), op.attributes.get("in_bounds")
        minor = [*map(Dim, range(len(stretches)))][max(len(stretches) - vector.rank, 0) :]
        flags = in_bounds.items if isinstance(in_bounds, ArrayAttr) else ()
        for at, result in enumerate(stated.results if isinstance(stated, AffineMapAttr) else minor):
            if isinstance(result, Dim) and result.position < len(stretches) and at < vector.rank:
                clips = is_transfer and not (at < len(flags) and is_true(flags[at]))
                offset, size = stretches[result.position].offset, vector.shape[at] or 1
                runs_on = not is_transfer and result.position > 0
                stretches[result.position] = Stretch(offset, size, 1, clips, runs_on)
        return Reach(base, stretches)
