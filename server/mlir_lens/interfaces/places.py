"""Ops that do nothing but load from, or store to, one part of a memref or a tensor."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from mlir_lens.interfaces.indices import Formula
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand, Operation, Value


class Place(NamedTuple):
    """`data` is the result that is loaded or the operand that is stored. A store to a tensor has a result.

    A load gives back what a store put there if both agree in `slice`, `arrangement` and the type of `data`.
    """

    container: Operand
    data: Operand | Value
    slice: Slice
    arrangement: Hashable = None
    # False where the op may reach further than the sizes of `slice` say.
    is_measured: bool = True
    is_masked: bool = False
    # Whether the op pads or drops what lies beyond the container's bounds.
    clips: bool = False
    # For an op that computes its offsets itself. Those of `slice` are then empty.
    subscripts: Sequence[Formula] | None = None


class AccessesPlace(Interface):
    def place(self, op: Operation) -> Place:
        raise NotImplementedError


class AccessesAffinePlace(Interface):
    """Its place has `subscripts`."""

    def place(self, op: Operation) -> Place:
        raise NotImplementedError
