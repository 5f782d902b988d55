"""The linalg ops that have no payload. MLIR 22 has no bufferization model for `pack` and `unpack`."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import DestinationStyle
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import MemRefType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@implements("linalg.pack", "linalg.unpack")
class _WritesAllButItsInput(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        buffers = [operand for operand in op.operands if isinstance(operand.type, MemRefType)]
        writes = [Effect("write", operand, full_region=True) for operand in buffers if operand.index]
        return [*(Effect("read", operand, full_region=True) for operand in buffers), *writes]


@implements("linalg.softmax")
class Softmax(DestinationStyle, _WritesAllButItsInput):
    destination = "output"

    def reads(self, operand: Operand) -> bool:
        return operand.index == 0


@infers_types("linalg.pack", "linalg.unpack")
def _relayout_result(op: Reading) -> None:
    """After MLIR 22 they take memrefs too, and then have no result."""
    destination = op.type_of("dest")
    op.infer("result", [] if isinstance(destination, MemRefType) else [destination])
