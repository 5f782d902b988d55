"""Drops the results of a function that are just an argument."""

from collections.abc import Mapping, Sequence

from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import is_parameter, returns_of, signature_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.passes.signatures.change import before_cast, change_call, change_function, name_in_place_of
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter


def arguments_returned(function: Operation) -> dict[int, Value]:
    """By the number of the result."""
    numbers, returns = range(len(signature_of(function).results)), returns_of(function)
    found = {number: _argument_behind([end.operands[number] for end in returns]) for number in numbers}
    return {number: argument for number, argument in found.items() if argument}


def _argument_behind(returned: Sequence[Operand]) -> Value | None:
    """The argument that all these operands are. Only control flow may lie between, and a last cast."""
    found = [*dict.fromkeys(value_of(before_cast(use)) for use in returned)]
    seen = {*found}
    for value in found:
        if is_parameter(value):
            continue
        memory = memory_of(value.op)
        incoming = memory.incoming(value)
        is_control_flow = value.is_argument or value.op.regions or value.op.has("SelectLikeOpInterface")
        # Only for memrefs does the analysis promise to know every way in.
        if not (is_memref(value) and is_control_flow and incoming and memory.sole_origin(value)):
            return None
        for handover in incoming:
            source = value_of(handover.operand)
            if handover.relation != "same" or source.type != value.type:
                return None
            if source not in seen:
                seen.add(source)
                found.append(source)
    arguments = [*filter(is_parameter, found)]
    return arguments[0] if len(arguments) == 1 else None


def drop_results(
    rewriter: Rewriter, function: Operation, calls: Sequence[Operation], arguments: Mapping[int, Value]
) -> None:
    with rewriter.together():
        for call in calls:
            stand_ins = {}
            for number, argument in arguments.items():
                result, passed = call.results[number], value_of(call.operands[argument.index])
                if result.uses:
                    passed = ops.cast(
                        rewriter.before(call), passed, type_of(result), name_in_place_of(result)
                    )
                stand_ins[number] = passed
            change_call(rewriter, call, stand_ins)
        change_function(rewriter, function, arguments)
