"""Ops on `!gpu.mma_matrix`."""

from mlir_lens.ir.types import DialectType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.term_lexer import keyword_type


@infers_types("gpu.subgroup_mma_constant_matrix")
def infer_element(op: Reading) -> None:
    matrix = op.type_of("res")
    if isinstance(matrix, DialectType):
        op.infer("value", keyword_type(matrix.body.partition(",")[0].rpartition("x")[2].strip()))
