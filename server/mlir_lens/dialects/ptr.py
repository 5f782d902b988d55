"""The effects and the result types of ops on opaque pointers."""

from collections.abc import Sequence

from mlir_lens.dialects.common.memory import ordering_effects
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import DialectType, ShapedType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading


@implements("ptr.load", "ptr.masked_load", "ptr.gather", "ptr.store", "ptr.masked_store", "ptr.scatter")
class LoadOrStore(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        access = Effect("read", op.operands[0]) if op.results else Effect("write", op.operands[1])
        return [access, *ordering_effects(op)]


@infers_types("ptr.get_metadata")
def infer_metadata(op: Reading) -> None:
    pointer = op.type_of("ptr")
    op.infer("result", pointer and DialectType("ptr.ptr_metadata", pointer.text))


@infers_types("ptr.ptr_add")
def infer_addition(op: Reading) -> None:
    base, offset = op.type_of("base"), op.type_of("offset")
    if base and isinstance(offset, ShapedType) and not isinstance(base, ShapedType):
        base = offset.with_element(base)
    op.infer("result", base)
