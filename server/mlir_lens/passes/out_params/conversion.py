"""Carries out a plan for out-params."""

from mlir_lens.interfaces.functions import result_attributes, returns_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import UNIT
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.out_params.plans import OutParam, Plan
from mlir_lens.passes.out_params.result_sizes import SizesAtCall
from mlir_lens.passes.out_params.returned_buffers import before_reshape
from mlir_lens.passes.signatures.change import Parameter, change_call, change_function, name_in_place_of
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.ops import CopyOp
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter

RESULT_MARK = "bufferize.result"


def convert(rewriter: Rewriter, plan: Plan, copy_op: CopyOp, is_marked: bool = False) -> None:
    function, calls, out_params = plan
    with rewriter.together():
        # The sizes are read off the function as it was, and it may call itself.
        allocated = [_allocate_for(rewriter, plan, call) for call in calls]
        parameters = [_parameter(rewriter, function, out, is_marked) for out in out_params]
        for out, (parameter, _) in zip(out_params, parameters, strict=True):
            for place, end in enumerate(returns_of(function)):
                _fill(rewriter, out, parameter, end, place, copy_op)
        for call, (stand_ins, added) in zip(calls, allocated, strict=True):
            change_call(rewriter, call, stand_ins, added)
        change_function(rewriter, function, {out.number for out in out_params if out.buffer}, parameters)
        for out, (parameter, _) in zip(out_params, parameters, strict=True):
            _take_place_of_allocations(rewriter, out, parameter)


def _parameter(rewriter: Rewriter, function: Operation, out: OutParam, is_marked: bool) -> Parameter:
    """One that takes the place of an allocation takes its name too."""
    replaced = out.buffer.replaced if out.buffer else ()
    keeps_name = len(replaced) == 1 and not rewriter.names(function).is_repeated(replaced[0])
    value = rewriter.before(function).argument(out.type, replaced[0].name if keeps_name else "out")
    if replaced:
        rewriter.lend_location(replaced[0].op, value)
    moved = result_attributes(function, out.number) if out.buffer else {}
    return Parameter(value, {**moved, RESULT_MARK: UNIT} if is_marked else moved)


def _fill(
    rewriter: Rewriter, out: OutParam, parameter: Value, end: Operation, place: int, copy_op: CopyOp
) -> None:
    """What the function's return number `place` has to do first."""
    builder = rewriter.before(end)
    if out.buffer is None:
        use = out.returned[place]
        rewriter.set_operand(use, ops.materialize(builder, value_of(use), parameter, "result"))
    elif not out.buffer.replaced:
        ops.copy(builder, value_of(out.buffer.given[place]), parameter, copy_op)
        ops.dealloc(builder, out.buffer.freed[place])


def _take_place_of_allocations(rewriter: Rewriter, out: OutParam, parameter: Value) -> None:
    for value in out.buffer.replaced if out.buffer else ():
        reshape, source = value.op, before_reshape(value)
        rewriter.replace(reshape, [parameter])
        if source is not value:
            rewriter.replace(source.op, [_reshaped_back(rewriter, parameter, reshape, source)])


def _reshaped_back(rewriter: Rewriter, parameter: Value, reshape: Operation, allocated: Value) -> Value:
    """The out-param in the shape in which the function allocated it."""
    builder, type_ = rewriter.before(allocated.op), ops.shaped_type_of(allocated)
    groups = {"reassociation": reshape.attributes["reassociation"]}
    if reshape.name == "memref.expand_shape":
        return builder.value("memref.collapse_shape", [parameter], type_, groups, name=allocated.name)
    dynamic = iter(allocated.op.operands)
    sizes, numbers = ops.split_indices([value_of(next(dynamic)) if it is None else it for it in type_.shape])
    attributes = {**groups, "static_output_shape": numbers}
    return builder.value("memref.expand_shape", [parameter, *sizes], type_, attributes, name=allocated.name)


def _allocate_for(rewriter: Rewriter, plan: Plan, call: Operation) -> tuple[dict[int, Value], list[Value]]:
    """What stands in for the results that go, and the new operands."""
    builder, stand_ins, added = rewriter.before(call), {}, []
    at_call = SizesAtCall(call, builder)
    for out in plan.out_params:
        result, sizes = call.results[out.number], [*map(at_call.value_of, out.sizes)]
        if out.buffer is None:
            added.append(ops.empty(builder, out.type, sizes, derived(result, "out")))
            continue
        name = name_in_place_of(result) if result.type == out.type else derived(result, "out")
        added.append(ops.alloc(builder, out.type, sizes, name, out.buffer.attributes))
        stand_ins[out.number] = ops.cast(builder, added[-1], type_of(result), name_in_place_of(result))
    return stand_ins, added
