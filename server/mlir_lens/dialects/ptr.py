"""The effects and the result types of ops on opaque pointers."""

from collections.abc import Sequence

from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.ir.attributes import keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import DialectType, ShapedType
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading

# The weakest orderings, by keyword and by number.
_UNORDERED = ("not_atomic", "unordered", "0", "1")


@implements("ptr.load", "ptr.masked_load", "ptr.gather", "ptr.store", "ptr.masked_store", "ptr.scatter")
class Access(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        access = Effect("read", op.operands[0]) if op.results else Effect("write", op.operands[1])
        ordering = op.attributes.get("ordering")
        is_ordered = ordering and (keyword_of(ordering) or ordering.short_text) not in _UNORDERED
        if is_ordered or "volatile_" in op.attributes:
            return [access, Effect("write"), Effect("read")]
        return [access]


@infers_types("ptr.get_metadata")
def metadata(op: Reading) -> None:
    pointer = op.type_of("ptr")
    op.infer("result", pointer and DialectType("ptr.ptr_metadata", pointer.text))


@infers_types("ptr.ptr_add")
def addition(op: Reading) -> None:
    base, offset = op.type_of("base"), op.type_of("offset")
    if base and isinstance(offset, ShapedType) and not isinstance(base, ShapedType):
        base = offset.with_element(base)
    op.infer("result", base)
