"""Finds the transform sequences of a chunk, without reading any function."""

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk

SEQUENCE = "transform.sequence"
_NAMED_SEQUENCE = "transform.named_sequence"


def sequences_in(chunk: Chunk) -> list[Operation]:
    """Those that stand in a module and have a body."""
    return [*filter(_is_sequence, units_of(chunk.root))]


def sequence_around(op: Operation) -> Operation | None:
    """The outermost sequence that is `op` or holds it."""
    return next(filter(_is_sequence, reversed([op, *op.ancestors()])), None)


def _is_sequence(op: Operation) -> bool:
    is_named_so = op.name in (SEQUENCE, _NAMED_SEQUENCE) and op.parsed.understood
    return is_named_so and bool(op.regions and op.regions[0].blocks)


def is_entry_point(sequence: Operation) -> bool:
    """Whether its first argument is the payload's module."""
    return (
        sequence.symbol == "__transform_main" if sequence.name == _NAMED_SEQUENCE else not sequence.operands
    )
