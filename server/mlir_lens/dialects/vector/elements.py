"""Ops that take vectors apart, put them together or print their elements."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import show_sizes
from mlir_lens.interfaces.buffers import Prints
from mlir_lens.interfaces.indices import as_written, mixed
from mlir_lens.interfaces.required import ranked, stated
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import ShapedType, Type, VectorType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@infers_types("vector.shuffle")
def infer_shuffle(op: Reading) -> None:
    first = op.type_of("v1")
    if isinstance(first, VectorType):
        picked = len(integers(op.attributes.get("mask")))
        op.infer("vector", VectorType([picked, *first.shape[1:]], first.element))


def _position_faults(op: Operation, whole: ShapedType, part: Type) -> Iterator[str]:
    position = as_written(mixed(op, "static_position", "dynamic_position"))
    rest = part.shape if isinstance(part, VectorType) else ()
    # A scalar and a vector of one element may stand for each other.
    is_single = {*rest, *whole.shape[len(position) :]} <= {1}
    if len(position) > whole.rank or (rest != whole.shape[len(position) :] and not is_single):
        yield f"is given the position {show_sizes(position)}, which in {whole} is not a {part}"
    for at, size in zip(position, whole.shape, strict=False):
        # -1 asks for poison.
        if at is not None and size is not None and not -1 <= at < size:
            yield f"is given the position {show_sizes(position)}, which lies outside {whole}"


@checks("vector.extract")
def check_extract(op: Operation) -> Iterator[str]:
    return _position_faults(op, ranked(op.operands[0]), stated(op.results[0]))


@checks("vector.insert")
def check_insert(op: Operation) -> Iterator[str]:
    return _position_faults(op, ranked(op.operands[1]), stated(op.operands[0]))


implements("vector.print")(Prints)
