"""Stack allocations that pile up in a loop."""

from mlir_lens.analysis.memory.block_order import blocks_on_cycles
from mlir_lens.analysis.memory.execution import ends_stack_buffers
from mlir_lens.analysis.memory.fault import MemoryFault
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.text.display import show_bytes


def loops_piling_up(allocation: Operation) -> tuple[list[Operation], Operation | None]:
    """The loops in which nothing gives the stack back, innermost first, and a jump that makes one."""
    loops: list[Operation] = []
    inner = allocation
    for outer in allocation.ancestors():
        if any(op.name == "llvm.intr.stackrestore" for op in inner.block.ops):
            break
        if inner.block.label and inner.block in blocks_on_cycles(inner.block.region):
            return loops, inner.block.ops[-1]
        flow = outer.interface(RegionFlow) if is_well_formed(outer) else None
        # Each thread of a parallel loop has a stack of its own.
        if flow is None or flow.is_parallel(outer) or ends_stack_buffers(outer):
            break
        if flow.repeats(outer) and flow.trip_count(outer) == 0:
            return [], None
        if flow.repeats(outer) and flow.trip_count(outer) != 1:
            loops.append(outer)
        inner = outer
    return loops, None


def growing_stack(buffer: Value, evaluation: Evaluation) -> MemoryFault | None:
    loops, jump = loops_piling_up(buffer.op)
    if not loops and not jump:
        return None
    total = evaluation.bytes_of(buffer)
    each = f"{show_bytes(total)} more" if total else "more"
    for loop in loops:
        flow = loop.interface(RegionFlow)
        total = (total or 0) * ((flow.trip_count(loop) if flow else 0) or 0)
    in_all = f", {show_bytes(total)} in all" if total and not jump else ""
    message = f"{buffer.name} takes {each} of the stack in each iteration{in_all}, until its function returns"
    related = [(loop, "this loop does not give the stack back") for loop in (*loops, jump) if loop]
    return MemoryFault("alloca-in-loop", buffer, message, related)
