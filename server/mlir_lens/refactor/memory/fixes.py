"""The clear fixes for memory bugs that the dealloc pass does not cover."""

from mlir_lens.analysis.memory.fault import MemoryFault
from mlir_lens.analysis.memory.faults import memory_faults
from mlir_lens.interfaces.functions import has_body
from mlir_lens.interfaces.reach import Accumulates, Neutral
from mlir_lens.ir.attributes import Attribute, FloatAttr, IntegerAttr
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FloatType, IndexType, IntegerType, Type
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter

_INFINITIES = {"f16": "7C00", "bf16": "7F80", "f32": "7F800000", "f64": "7FF0000000000000"}


def function_around(op: Operation) -> Operation | None:
    function = next((it for it in (op, *op.ancestors()) if it.has("FunctionOpInterface")), None)
    return function if function and has_body(function) else None


def faults_around(op: Operation, *codes: str) -> list[MemoryFault]:
    function = function_around(op)
    return [fault for fault in memory_faults(function) if fault.code in codes] if function else []


def neutral_for(read: Operand) -> Neutral | None:
    """What leaves the result of the op as if it had started from nothing. `None` if that is not known."""
    model = read.op.interface(Accumulates)
    return model.neutral(read) if model else "zero"


def neutral_constant(neutral: Neutral, element: Type) -> Attribute:
    if isinstance(element, IntegerType | IndexType) and not getattr(element, "sign", ""):
        half = 1 << (element.bits - 1)
        numbers = {"zero": 0, "one": 1, "lowest": -half, "highest": half - 1, "ones": -1}
        return IntegerAttr(numbers[neutral], element)
    if isinstance(element, FloatType) and neutral in ("zero", "one"):
        return FloatAttr("0.0" if neutral == "zero" else "1.0", element)
    if element.text not in _INFINITIES or neutral == "ones":
        raise Declined(f"No constant of type {element} is known to start from.")
    bits = _INFINITIES[element.text]
    return FloatAttr(f"0x{'F' if neutral == 'lowest' else '7'}{bits[1:]}", element)


def insert_fill(rewriter: Rewriter, buffer: Value, read: Operand, neutral: Neutral) -> None:
    """An empty tensor that the op reads directly is filled for that op alone."""
    is_direct = read.value is buffer and buffer.is_tensor
    builder = rewriter.before(read.op) if is_direct else rewriter.after(buffer.op)
    uses = [read] if is_direct else [*buffer.uses]
    constant = ops.constant(builder, neutral_constant(neutral, ops.shaped_type_of(buffer).element), neutral)
    filled = ops.fill(builder, constant, buffer, derived(buffer, "filled"))
    for use in uses:
        rewriter.set_operand(use, filled)


def move_to_end(rewriter: Rewriter, dealloc: Operation, late_use: Operation) -> None:
    """To the end of its block, as what else may use the buffer is not known."""
    if dealloc.block.ancestor_of(late_use) is None or late_use.has("Terminator"):
        raise Declined("The dealloc cannot come after that use.")
    rewriter.at_end(dealloc.block).put(dealloc)
