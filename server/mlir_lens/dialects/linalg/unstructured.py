"""The linalg ops that have no payload. MLIR 22 has no bufferization model for `pack` and `unpack`."""

from collections.abc import Sequence

from mlir_lens.dialects.linalg.structured import check_results
from mlir_lens.interfaces.effects import Effect, MemoryEffects, on_memrefs
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import MemRefType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@implements("linalg.pack", "linalg.unpack")
class _WritesAllButItsInput(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        reads = on_memrefs("read", op.operands, full_region=True)
        return reads + on_memrefs("write", op.operands[1:], full_region=True)


@implements("linalg.softmax")
class Softmax(DestinationStyle, _WritesAllButItsInput):
    destination = "output"

    def reads(self, operand: Operand) -> bool:
        return operand.index == 0


checks("linalg.softmax")(check_results)


@infers_types("linalg.pack", "linalg.unpack")
def infer_relayout_result(op: Reading) -> None:
    """After MLIR 22 they take memrefs too, and then have no result."""
    destination = op.type_of("dest")
    op.infer("result", [] if isinstance(destination, MemRefType) else [destination])
