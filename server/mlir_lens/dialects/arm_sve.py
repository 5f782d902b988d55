"""The result types of Arm's scalable vector extension."""

from mlir_lens.ir.types import VectorType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading

_PREDICATE_LANES = 16


@infers_types("arm_sve.convert_to_svbool")
def infer_full_predicate(op: Reading) -> None:
    mask = op.type_of("source")
    if isinstance(mask, VectorType) and mask.shape:
        op.infer("result", VectorType([*mask.shape[:-1], _PREDICATE_LANES], mask.element, mask.scalable))
