"""Checks of the vector ops that change a vector's shape."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import permutation_faults, same_elements
from mlir_lens.interfaces.required import ranked
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.nodes import Operation


@checks("vector.broadcast")
def check_broadcast(op: Operation) -> Iterator[str]:
    source, result = ranked(op.operands[0]), ranked(op.results[0])
    pairs = zip(source.shape[::-1], result.shape[::-1], strict=False)
    if source.rank > result.rank or any(size not in (1, wanted) for size, wanted in pairs):
        yield f"cannot stretch {source} to {result}"


@checks("vector.shape_cast")
def check_shape_cast(op: Operation) -> Iterator[str]:
    source, result = ranked(op.operands[0]), ranked(op.results[0])
    yield from same_elements(source, result)
    if source.element_count != result.element_count:
        yield f"cannot change the number of elements, as from {source} to {result}"


@checks("vector.transpose")
def check_transpose(op: Operation) -> Iterator[str]:
    return permutation_faults(
        integers(op.attribute("permutation")), ranked(op.operands[0]), ranked(op.results[0])
    )
