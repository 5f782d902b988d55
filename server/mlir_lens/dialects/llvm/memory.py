"""Allocation, addressing, loads, stores and atomics."""

from collections.abc import Sequence

from mlir_lens.dialects.common.clauses import read_flag
from mlir_lens.dialects.common.memory import ordering_effects
from mlir_lens.interfaces.effects import Effect, EffectKind, MemoryEffects
from mlir_lens.ir.attributes import DenseArrayAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import I32, DialectType
from mlir_lens.syntax.formats.hooks import Slot, directive, infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser, syntax

# How getelementptr marks an index that an operand supplies.
_DYNAMIC_INDEX = -(2**31)


@syntax("llvm.alloca")
def read_alloca(parser: OpParser) -> None:
    read_flag(parser, "inalloca", "inalloca")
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


@implements("llvm.load")
class Load(MemoryEffects):
    kind: EffectKind = "read"

    def effects(self, op: Operation) -> Sequence[Effect]:
        return [Effect(self.kind, address) for address in op.segment("addr")] + ordering_effects(op)


@implements("llvm.store")
class Store(Load):
    kind = "write"
