"""The result types of x86 vector instructions."""

from mlir_lens.ir.type_rules import i1_of_same_shape
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@infers_types("x86vector.avx512.vp2intersect")
def infer_intersection_masks(op: Reading) -> None:
    vector = op.type_of("a")
    for name in ("k1", "k2"):
        op.infer(name, vector and i1_of_same_shape(vector))
