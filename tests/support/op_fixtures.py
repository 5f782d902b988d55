"""Reads a few ops inside a function that has an argument of each common type."""

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.interfaces.effects import own_effects
from mlir_lens.syntax.source import SourceFile

HEAD = (
    "func.func @f(%m: memref<?x?xf32>, %tag: memref<1xi32>, %i: index, %j: index, %x: f32, %n: i32, "
    "%p: !llvm.ptr) {\n  %c4 = arith.constant 4 : index\n"
)


def find(text, name=None):
    """The last op called `name`, or else the first op of `text`."""
    [chunk] = SourceFile(f"{HEAD}{text}\n}}\n", builtin_catalog()).chunks
    ops = [*chunk.root.walk()][3:]
    return [op for op in ops if op.name == name][-1] if name else ops[0]


def effects(op):
    """Each effect's kind, and the number of its operand if it has one."""
    return [(effect.kind, effect.target and effect.target.index) for effect in own_effects(op)]
