"""A project's functions, calls and returns, which behave as those of the func dialect."""

from mlir_lens.dialects import func
from mlir_lens.dialects.common.functions import FunctionBody, print_function
from mlir_lens.dialects.user.rewriting import OnTensors
from mlir_lens.interfaces.bufferizable import Decisions, Facts, TypeView
from mlir_lens.interfaces.functions import called_function, signature_of
from mlir_lens.interfaces.rewriting import Writer
from mlir_lens.interfaces.verification import SymbolUse, Types
from mlir_lens.ir.definitions import IMPORTED, OpDefinition
from mlir_lens.ir.interface import attach
from mlir_lens.ir.nodes import Operand, Operation, Region
from mlir_lens.ir.remembered import per_chunk
from mlir_lens.ir.symbols import references_in
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite.printing.printer import Printing


class _Function(func.Function):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        """It has a terminator of its own."""

    def write(self, op: Operation, out: Writer) -> None:
        OnTensors().write(op, out) if _stays_on_tensors(op) else super().write(op, out)


class _Call(func.Call):
    def write(self, op: Operation, out: Writer) -> None:
        callee = called_function(op)
        OnTensors().write(op, out) if callee and _stays_on_tensors(callee) else super().write(op, out)


@per_chunk
def _loosely_called(root: Operation) -> frozenset[str]:
    loose = (op for op in root.walk() if op.parsed.definition and not op.parsed.understood)
    calls = (op for op in loose if op.parsed.definition and "CallOpInterface" in op.parsed.definition.traits)
    return frozenset(reference.path[-1] for call in calls for reference in references_in(call))


def _stays_on_tensors(function: Operation) -> bool:
    """A call that we cannot read would go on passing tensors."""
    return IMPORTED in function.parsed.traits and function.symbol in _loosely_called(function)


class _Return(func.Return):
    """It may also end the regions of ops that are no functions."""

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        return super().required_type(operand, view) if _ends_function(operand.op, view.facts) else None

    def write(self, op: Operation, out: Writer) -> None:
        is_rewritten = _ends_function(op, out.facts) and not _stays_on_tensors(op.block.region.op)
        super().write(op, out) if is_rewritten else out.leave()


def _ends_function(op: Operation, facts: Facts) -> bool:
    parent = op.block.region.op
    is_function = parent.has("FunctionOpInterface") and facts.model(parent) is not None
    return is_function and len(signature_of(parent).results) == len(op.operands)


class _Body(FunctionBody):
    """C++ decides which terminator it takes, what that passes on, and whether it may be empty."""

    def terminator(self, region: Region) -> str:
        ends = [
            end.name for block in region.blocks if (end := block.terminator) and not end.parsed.successors
        ]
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
        attach(Printing(print_function), interfaces)
    elif "CallOpInterface" not in definition.traits:
        attach(_Return(), interfaces)
    elif len(definition.operands) == 1 and any(it.name == "callee" for it in definition.attributes):
        attach(_Call(), interfaces)
        # C++ decides what it may call, and how well the types have to agree.
        del interfaces[SymbolUse]
