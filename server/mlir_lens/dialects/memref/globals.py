"""Buffers that last as long as the program."""

from collections.abc import Iterator

from mlir_lens.dialects.common.clauses import read_memref_type
from mlir_lens.interfaces.buffers import DeclaresGlobal, NamesGlobal
from mlir_lens.interfaces.verification import SymbolUse
from mlir_lens.ir.attributes import UNIT, ElementsAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.symbols import referent
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import TensorType
from mlir_lens.rewrite.printing.declarative import prints_directive
from mlir_lens.rewrite.printing.printer import OpPrinter
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser


@directive("GlobalMemrefOpTypeAndInitialValue", "memref")
def global_type_and_value(parser: OpParser, type_: Slot, initial: Slot) -> None:
    memref = read_memref_type(parser)
    type_.attribute = TypeAttr(memref)
    if parser.accept("="):
        value = UNIT if parser.accept("uninitialized") else parser.attribute(typed=False)
        if isinstance(value, ElementsAttr):
            value = ElementsAttr(value.keyword, value.body, TensorType(memref.shape, memref.element))
        initial.attribute = value


@prints_directive("GlobalMemrefOpTypeAndInitialValue")
def print_type_and_value(out: OpPrinter, type_: str, initial: str) -> str:
    memref, value = out.take(type_), out.take(initial)
    assert memref
    contents = value and ("uninitialized" if value == UNIT else out.spell.without_type(value))
    return out.spell(memref) + (f" = {contents}" if contents else "")


@implements("memref.global")
class Global(DeclaresGlobal):
    def is_constant(self, op: Operation) -> bool:
        return "constant" in op.attributes


@implements("memref.get_global")
class GetGlobal(NamesGlobal, SymbolUse):
    attribute = "name"
    targets = ("memref.global",)

    def declaration(self, op: Operation) -> Operation | None:
        return referent(op, self.attribute)

    def mismatches(self, op: Operation, target: Operation) -> Iterator[str]:
        declared = target.attribute("type")
        if isinstance(declared, TypeAttr) and surely_differ(op.results[0].type, declared.value):
            yield f"states the type {op.results[0].type}, but the global has {declared}"
