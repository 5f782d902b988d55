"""The result types of Arm's matrix extension."""

from mlir_lens.ir.types import VectorType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@infers_types("arm_sme.outerproduct")
def infer_outer_product(op: Reading) -> None:
    row = op.type_of("lhs")
    if isinstance(row, VectorType):
        for name in ("result", "acc"):
            op.infer(name, VectorType(row.shape * 2, row.element, row.scalable * 2))
