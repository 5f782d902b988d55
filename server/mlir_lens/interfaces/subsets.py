"""Ops that take out or put back a part of a tensor."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.interfaces.indices import Mixed, mixed
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation


class Slice(NamedTuple):
    offsets: Sequence[Mixed]
    sizes: Sequence[Mixed]
    strides: Sequence[Mixed]


class Subset(NamedTuple):
    """A part of `container`. With no `slice` it is the whole."""

    container: Operand
    slice: Slice | None


def slice_of(op: Operation) -> Slice:
    """For an op that is written with `[offsets] [sizes] [strides]`."""
    return Slice(*(mixed(op, f"static_{name}", name) for name in ("offsets", "sizes", "strides")))


class SubsetExtraction(Interface):
    def extracted(self, op: Operation) -> Subset:
        raise NotImplementedError


class SubsetInsertion(Interface):
    def inserted(self, op: Operation) -> tuple[Operand, Subset]:
        """What is put in, and where."""
        raise NotImplementedError
