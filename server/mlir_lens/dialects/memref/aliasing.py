"""Which buffer the result of a memref op is."""

from mlir_lens.interfaces.buffers import (
    Copies,
    DeclaresGlobal,
    NamesGlobal,
    OnlyHints,
    SameBuffers,
    TakesAddress,
    ViewOfFirst,
    YieldedResults,
)
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.symbols import referent

implements("memref.cast", "memref.memory_space_cast", "memref.assume_alignment", "memref.distinct_objects")(
    SameBuffers
)
implements(
    "memref.subview",
    "memref.view",
    "memref.transpose",
    "memref.reshape",
    "memref.expand_shape",
    "memref.collapse_shape",
)(ViewOfFirst)
implements("memref.alloca_scope")(YieldedResults)
implements("memref.extract_aligned_pointer_as_index")(TakesAddress)
implements("memref.prefetch")(OnlyHints)
implements("memref.copy")(Copies)


@implements("memref.get_global")
class GetGlobal(NamesGlobal):
    def declaration(self, op: Operation) -> Operation | None:
        return referent(op, "name")


@implements("memref.global")
class Global(DeclaresGlobal):
    def is_constant(self, op: Operation) -> bool:
        return "constant" in op.attributes
