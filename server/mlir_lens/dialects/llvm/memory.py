"""Allocation, addressing, loads, stores and atomics."""

from collections.abc import Sequence

from mlir_lens.interfaces.effects import Effect, EffectKind, MemoryEffects
from mlir_lens.ir.attributes import UNIT, DenseArrayAttr, IntegerAttr, TypeAttr, is_true, keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import I32, DialectType
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax

# How getelementptr marks an index that an operand supplies.
_DYNAMIC_INDEX = -(2**31)
# The orderings that say nothing about other memory, by the number that the generic form gives them.
_WEAK_ORDERINGS = {0: "not_atomic", 1: "unordered"}


@syntax("llvm.alloca")
def read_alloca(parser: OpParser) -> None:
    if parser.accept("inalloca"):
        parser.attributes["inalloca"] = UNIT
    count = parser.use()
    parser.expect("x")
    parser.attributes["elem_type"] = TypeAttr(parser.type())
    parser.attr_dict()
    parser.expect(":")
    signature = parser.function_type()
    if len(signature.results) != 1:
        parser.fail("llvm.alloca has one result")
    parser.operands("arraySize", [count], signature.inputs)
    parser.results = signature.results


@directive("GEPIndices", "llvm")
def element_indices(parser: OpParser, values: Slot, numbers: Slot) -> None:
    def index() -> int:
        if not parser.at_use():
            return parser.integer()
        values.uses.append(parser.use())
        return _DYNAMIC_INDEX

    numbers.attribute = DenseArrayAttr(parser.separated(index), I32)


@infers_types("llvm.cmpxchg")
def infer_exchange(op: Reading) -> None:
    if value := op.type_of("val"):
        op.infer("res", DialectType("llvm.struct", f"({value.text.removeprefix('!llvm.')}, i1)"))


def _orders_other_accesses(op: Operation) -> bool:
    ordering = op.attributes.get("ordering")
    if isinstance(ordering, IntegerAttr):
        return ordering.value not in _WEAK_ORDERINGS
    return ordering is not None and keyword_of(ordering) not in _WEAK_ORDERINGS.values()


@implements("llvm.load")
class Load(MemoryEffects):
    """A volatile or ordered access also counts as reading and writing all of memory."""

    kind: EffectKind = "read"

    def effects(self, op: Operation) -> Sequence[Effect]:
        own = [Effect(self.kind, address) for address in op.segment("addr")]
        if is_true(op.attributes.get("volatile_")) or _orders_other_accesses(op):
            return [*own, Effect("write"), Effect("read")]
        return own


@implements("llvm.store")
class Store(Load):
    kind = "write"
