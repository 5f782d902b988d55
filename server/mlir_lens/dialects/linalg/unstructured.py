"""`linalg.softmax`. MLIR 22 has no bufferization model for `linalg.pack` and `linalg.unpack`."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import DestinationStyle
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import MemRefType


@implements("linalg.softmax")
class Softmax(DestinationStyle, MemoryEffects):
    destination = "output"

    def reads(self, operand: Operand) -> bool:
        return operand.index == 0

    def effects(self, op: Operation) -> Sequence[Effect]:
        buffers = [operand for operand in op.operands if isinstance(operand.type, MemRefType)]
        writes = [Effect("write", operand, full_region=True) for operand in buffers if operand.index]
        return [*(Effect("read", operand, full_region=True) for operand in buffers), *writes]
