"""Globals that hold tensors."""

from collections.abc import Sequence

from mlir_lens.dialects.common.functions import read_function
from mlir_lens.interfaces.bufferizable import (
    Access,
    Bufferizable,
    Decisions,
    Facts,
    Transfer,
    TypeView,
    tensor_type,
)
from mlir_lens.ir import layouts
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.syntax.parser import syntax

syntax("ml_program.func", "ml_program.subgraph")(read_function)


@implements("ml_program.global")
class Global(Bufferizable):
    pass


@implements("ml_program.global_load")
class GlobalLoad(Bufferizable):
    def read_only_reason(self, value: Value) -> str:
        return "is the contents of a global"

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return layouts.identity(tensor_type(value), None)


@implements("ml_program.global_store")
class GlobalStore(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(writes=True)

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        return [Transfer("copy", op, op.operands[0], "it is stored into a global")]
