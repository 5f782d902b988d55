"""Ops whose result has sizes that are sums or products of others."""

from collections.abc import Sequence
from typing import Literal

from mlir_lens.interfaces.indices import Extent, Mixed
from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Value

Combination = tuple[Literal["arith.addi", "arith.muli"], Sequence[Mixed | Extent]]


class CombinesSizes(Interface):
    def combined(self, result: Value, dimension: int) -> Combination:
        raise NotImplementedError
