"""Reads of tensors whose contents nothing has defined, such as a matmul into a `tensor.empty`."""

from collections.abc import Iterator

from mlir_lens.analysis.memory.contents import needs_contents
from mlir_lens.analysis.memory.footprints import viewed_operand
from mlir_lens.analysis.memory.numbers import Evaluation, Known
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.rounds import Witnesses, counters_of
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.reach import Sweeps, is_masked
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_function, rests_on, rests_on_all_of
from mlir_lens.ir.types import TensorType
from mlir_lens.pausing import checkpoint

_DEEPEST_CALL = 4


def is_undefined(result: Value) -> bool:
    """A sparse tensor starts as zeros."""
    op, model = result.op, result.op.interface(Bufferizable)
    if not isinstance(result.type, TensorType) or result.type.encoding is not None or model is None:
        return False
    if op.name == "bufferization.to_tensor" and (buffer := op.operands[0].value):
        return _is_untouched(buffer, op)
    return model.defines_contents(result) is False


def _is_untouched(buffer: Value, reader: Operation) -> bool:
    """Whether it is a new memref that is otherwise only freed. One from outside a loop gets reused."""
    rests_on(buffer.op)
    for use in buffer.uses:
        rests_on(use.op)
        if use.op is not reader and [effect.kind for effect in known_effects(use.op) or ()] != ["free"]:
            return False
    is_bare = buffer.op.name in ("memref.alloc", "memref.alloca")
    return is_bare and buffer.block is reader.block


def reads_of(start: Value, depth: int = 0) -> Iterator[tuple[Operand, Operation | None]]:
    """The uses that surely read the tensor as it is, each with the op that does so if it is in a callee."""
    # With each value goes the outermost loop that carries it, which has it as it is only in its first round.
    pending: list[tuple[Value, Operation | None]] = [(start, start.op if start.is_argument else None)]
    seen = {start}
    for value, loop in pending:
        for use in value.uses if getattr(value.type, "element_count", 0) != 0 else ():
            checkpoint()
            op = use.op
            rests_on_all_of(op)
            if not is_well_formed(op):
                continue
            if (passed := _passed_to(use)) is not None:
                if passed not in seen:
                    seen.add(passed)
                    pending.append((passed, loop or (op if passed.is_argument else None)))
                continue
            inside = _reader_in_callee(use, depth) if op.has("CallOpInterface") else None
            is_value_read = op.interface(Sweeps) or not any(result.is_tensor for result in op.results)
            reads = inside or (is_value_read and op.results and not is_masked(op) and needs_contents(use))
            if reads and (loop is None or _runs_in_first_round(op, loop)):
                yield use, inside


def _reader_in_callee(use: Operand, depth: int) -> Operation | None:
    callee = visible_callee(use.op) if depth < _DEEPEST_CALL else None
    return _reader_of(callee, use.index, depth + 1) if callee else None


@per_function
def _reader_of(function: Operation, argument: int, depth: int) -> Operation | None:
    return next((use.op for use, _ in reads_of(function.regions[0].arguments[argument], depth)), None)


def _passed_to(use: Operand) -> Value | None:
    """The value that has the same contents, or a part of them."""
    op = use.op
    if counters := counters_of(op):
        receivers = op.regions[0].arguments[len(counters) :]
        at = use.index - len(op.operands)
        return receivers[at] if -at <= len(receivers) else None
    if len(op.results) != 1:
        return None
    is_copied = op.interface(Copies) and use.index == 0 and op.results[0].is_tensor
    return op.results[0] if is_copied or viewed_operand(op.results[0]) is use else None


def _runs_in_first_round(op: Operation, loop: Operation) -> bool:
    if not loop.encloses(op):
        return False
    known = Evaluation({})
    first: Known = {it.value: n for it in counters_of(loop) if (n := known.start(it)) is not None}
    search = Witnesses(loop, (), lambda values: values[:1], loop.has("FunctionOpInterface"), loop)
    return next(search.of(op, Evaluation(first, loop)), None) is not None
