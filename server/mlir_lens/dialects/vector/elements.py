"""Ops that take vectors apart and put them together."""

from mlir_lens.ir.attributes import integers
from mlir_lens.ir.types import VectorType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@infers_types("vector.shuffle")
def infer_shuffle(op: Reading) -> None:
    first = op.type_of("v1")
    if isinstance(first, VectorType):
        picked = len(integers(op.attributes.get("mask")))
        op.infer("vector", VectorType([picked, *first.shape[1:]], first.element))
