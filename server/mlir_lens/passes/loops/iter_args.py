"""Changes the values that a loop carries."""

from mlir_lens.interfaces.iter_args import IterArgs
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter


def has_iter_args(op: Operation) -> bool:
    return op.interface(IterArgs) is not None


def model_of(loop: Operation) -> IterArgs:
    model = loop.interface(IterArgs)
    assert model
    return model


def body_of(loop: Operation) -> Block:
    (block,) = loop.regions[0].blocks
    return block


def initial_of(argument: Value) -> Operand:
    return argument.op.segment(model_of(argument.op).group)[argument.index - 1]


def yielded_to(argument: Value) -> Operand:
    return argument.block.ops[-1].operands[argument.index - 1]


def append_iter_arg(
    rewriter: Rewriter, loop: Operation, initial: Value, name: str, result_name: str
) -> tuple[Value, Value]:
    """The new argument, which is yielded unchanged, and the new result."""
    builder, model, body = rewriter.before(loop), model_of(loop), body_of(loop)
    argument, result = (builder.argument(type_of(initial), it) for it in (name, result_name))
    with rewriter.together():
        rewriter.update(
            loop,
            operands={model.group: [*map(value_of, loop.segment(model.group)), initial]},
            results=[*loop.results, result],
            arguments={body: [*body.arguments, argument]},
        )
        ops.also_yield(rewriter, body, [argument], model.terminator)
    return argument, result


def replace_iter_arg(rewriter: Rewriter, old: Value, initial: Value, name: str) -> tuple[Value, Value]:
    """Like `append_iter_arg`, in the place of the argument `old`. Its uses and its result's have to go."""
    loop, body, number = old.op, old.block, old.index - 1
    builder, group = rewriter.before(loop), model_of(loop).group
    argument, result = (builder.argument(type_of(initial), it) for it in (name, loop.results[number].name))
    initials, results, arguments = [*map(value_of, loop.segment(group))], [*loop.results], [*body.arguments]
    yielded = [*map(value_of, body.ops[-1].operands)]
    initials[number], results[number], arguments[number + 1], yielded[number] = (
        initial,
        result,
        argument,
        argument,
    )
    rewriter.update(loop, operands={group: initials}, results=results, arguments={body: arguments})
    rewriter.update(body.ops[-1], operands=yielded)
    return argument, result
