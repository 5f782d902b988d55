"""Gives a destination to the ops that have none, so that they can be computed in their final place."""

from functools import partial
from itertools import product

from mlir_lens.analysis.costs import size_of
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.subsets import SubsetInsertion
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FloatType, IntegerType
from mlir_lens.passes.optimize import chains
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.improvement import COPY, Improvement
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter


def with_destination(uses: Uses, op: Operation) -> Improvement | None:
    """For a `tensor.splat` or `tensor.from_elements` that is made only to be copied somewhere."""
    if op.name not in ("tensor.splat", "tensor.from_elements") or not op.operands:
        return None
    result = op.results[0]
    is_number = isinstance(tensor_type(result).element, IntegerType | FloatType)
    if not (
        is_number and chains.is_plain(result) and len(result.uses) == 1 and all(map(_is_copied, result.uses))
    ):
        return None
    title = f"Write {result.name} into a tensor.empty"
    return Improvement(op, title, COPY, size_of(result), partial(_write_out, op))


def _is_copied(use: Operand) -> bool:
    model = use.op.interface(SubsetInsertion)
    return model.inserted(use.op)[0] is use if model else use.op.name in ("tensor.pad", "tensor.concat")


def _write_out(op: Operation, rewriter: Rewriter) -> None:
    builder, result, given = rewriter.before(op), op.results[0], [*map(value_of, op.operands)]
    type_, is_splat = tensor_type(result), op.name == "tensor.splat"
    made = ops.empty(builder, type_, given[1:] if is_splat else [], derived(result, "empty"))
    if is_splat:
        made = ops.fill(builder, given[0], made, result.name)
    else:
        indices: Memo[int, Value] = Memo(partial(ops.index, builder))
        places = product(*(range(size or 0) for size in type_.shape))
        for count, (element, place) in enumerate(zip(given, places, strict=True), 1):
            operands = {"scalar": [element], "dest": [made], "indices": [indices[at] for at in place]}
            name = result.name if count == len(given) else derived(result, "so_far")
            made = builder.value("tensor.insert", operands, type_, name=name)
    rewriter.replace(op, [made])
