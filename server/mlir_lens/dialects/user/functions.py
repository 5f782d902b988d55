"""A project's functions, calls and returns, which behave as those of the func dialect."""

from mlir_lens.dialects import func
from mlir_lens.dialects.common.functions import FunctionBody
from mlir_lens.interfaces.bufferizable import Decisions
from mlir_lens.interfaces.verification import SymbolUse, Types
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.interface import attach
from mlir_lens.ir.nodes import Operation, Region


class _Function(func.Function):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        """It has a terminator of its own."""


class _Body(FunctionBody):
    """C++ decides which terminator it takes, what that passes on, and whether it may be empty."""

    def terminator(self, region: Region) -> str:
        ends = [end.name for block in region.blocks if (end := block.terminator) and not end.shape.successors]
        return ends[0] if len({*ends}) == 1 else super().terminator(region)

    def may_be_empty(self, region: Region) -> bool:
        return True

    def entry_types(self, region: Region) -> None:
        return None

    def yielded_types(self, region: Region) -> Types | None:
        return None


def attach_function_models(definition: OpDefinition) -> None:
    """For a function, a call or a return."""
    interfaces = definition.interfaces
    if "FunctionOpInterface" in definition.traits:
        attach(_Function(), interfaces)
        attach(_Body(), interfaces)
    elif "CallOpInterface" not in definition.traits:
        attach(func.Return(), interfaces)
    elif len(definition.operands) == 1 and any(it.name == "callee" for it in definition.attributes):
        attach(func.Call(), interfaces)
        # C++ decides what it may call, and how well the types have to agree.
        del interfaces[SymbolUse]
