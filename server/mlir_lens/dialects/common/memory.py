"""What the memory ops of several dialects have in common."""

from collections.abc import Sequence

from mlir_lens.dialects.common.clauses import read_memref_type
from mlir_lens.dialects.common.enums import enum_case
from mlir_lens.interfaces.buffers import RunsLater, is_memref
from mlir_lens.interfaces.effects import Effect, EffectKind, MemoryEffects
from mlir_lens.ir.attributes import IntegerAttr, is_true
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import I1, I32, INDEX, MemRefType
from mlir_lens.syntax.parser import OpParser, Use

# A memref, and the values that index it.
Subscripted = tuple[Use, list[Use]]


def finish_access(parser: OpParser, access: Subscripted) -> MemRefType:
    """`{attributes} : memref<…>`, for an op whose operands include `memref` and `indices`."""
    parser.attr_dict()
    parser.expect(":")
    memref = read_memref_type(parser)
    parser.operand("memref", access[0], memref)
    parser.operands("indices", access[1], INDEX)
    return memref


def finish_prefetch(parser: OpParser, access: Subscripted) -> None:
    """What follows the access: `, read, locality<3>, data`"""
    parser.expect(",")
    mode = parser.accept_keyword("read", "write") or parser.expected("'read' or 'write'")
    parser.expect(",", "locality", "<")
    parser.attributes["localityHint"] = IntegerAttr(parser.integer(), I32)
    parser.expect(">", ",")
    cache = parser.accept_keyword("data", "instr") or parser.expected("'data' or 'instr'")
    parser.attributes["isWrite"] = IntegerAttr(int(mode == "write"), I1)
    parser.attributes["isDataCache"] = IntegerAttr(int(cache == "data"), I1)
    finish_access(parser, access)


def read_dma_ending(parser: OpParser) -> tuple[list[Use], list[MemRefType]]:
    """`, %stride, %elements_per_stride : source type, target type, tag type`. The values are optional."""
    strides = parser.uses() if parser.accept(",") else []
    if len(strides) not in (0, 2):
        parser.fail("a strided transfer takes a stride and a number of elements per stride")
    parser.attr_dict()
    parser.expect(":")
    types = parser.separated(lambda: read_memref_type(parser))
    if len(types) != 3:
        parser.fail("expected the types of the source, the target and the tag")
    return strides, types


def add_access(parser: OpParser, role: str, access: Subscripted, type_: MemRefType) -> None:
    parser.operand(role, access[0], type_)
    parser.operands(f"{role}Indices", access[1], INDEX)


class DmaEffects(MemoryEffects, RunsLater):
    """`kinds` holds the effect on each of the op's memref operands in turn."""

    kinds: Sequence[EffectKind] = ("read", "write", "read")

    def effects(self, op: Operation) -> Sequence[Effect]:
        memrefs = filter(is_memref, op.operands)
        return [Effect(kind, memref) for kind, memref in zip(self.kinds, memrefs, strict=False)]


class DmaWaitEffects(DmaEffects):
    kinds = ("read",)
    seen_by_passes = False


def ordering_effects(op: Operation) -> list[Effect]:
    """A volatile or ordered access through a pointer also counts as writing and reading all of memory."""
    is_ordered = "ordering" in op.attributes and enum_case(op, "ordering") not in ("not_atomic", "unordered")
    return [Effect("write"), Effect("read")] if is_ordered or is_true(op.attributes.get("volatile_")) else []
