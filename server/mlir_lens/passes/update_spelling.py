"""Rewrites an op that only an earlier release accepts into what MLIR 22 has in its place."""

from collections.abc import Callable
from functools import partial
from math import prod

from mlir_lens.dialects.releases.outdated import name_today, written_name
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import DYNAMIC, AffineMapAttr, ArrayAttr, DenseArrayAttr, integers
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX, ShapedType, element_of
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter

Update = Callable[[Rewriter], None]

_SAME_GENERIC_FORM = (
    "bufferization.to_memref",
    "llvm.intr.experimental.stepvector",
    "tensor.pack",
    "tensor.unpack",
    "tosa.int_div",
    "tosa.reduce_prod",
    "tosa.variable.read",
    "tosa.variable.write",
    "vector.splat",
)


def update_for(op: Operation) -> Update | None:
    """For an outdated op. `None` where no change is sure to keep its meaning."""
    written, today = written_name(op), name_today(op)
    if not op.parsed.understood:
        return None
    if plan := None if op.parsed.generic else _PLANS.get(written):
        return plan(op)
    is_renamed = written in _SAME_GENERIC_FORM if op.parsed.generic else written != today
    return (lambda rewriter: rewriter.update(op, name=today)) if is_renamed else None


def _print_again(op: Operation) -> Update:
    """The reader has filled in what the old text left out."""
    return lambda rewriter: rewriter.update(op, name=name_today(op), respell=True)


def _state_output_shape(op: Operation) -> Update | None:
    result, groups = op.results[0].type, op.attributes["reassociation"]
    if not isinstance(result, ShapedType) or not isinstance(groups, ArrayAttr):
        return None
    # For each dynamic size: the source's dimension, and what that is divided by.
    quotients = []
    for number, group in enumerate(map(integers, groups.items)):
        if not all(0 <= at < result.rank for at in group):
            return None
        dynamic = [at for at in group if result.shape[at] is None]
        factor = prod(size for at in group if (size := result.shape[at]) is not None)
        if len(dynamic) > 1 or (dynamic and not factor):
            return None
        quotients += [(number, factor)] * len(dynamic)

    def update(rewriter: Rewriter) -> None:
        builder, source, sizes = rewriter.before(op), value_of(op.operands[0]), []
        for number, factor in quotients:
            sizes.append(ops.dim(builder, source, number))
            if factor != 1:
                divided = [sizes[-1], ops.index(builder, factor)]
                sizes[-1] = builder.value("arith.divui", divided, INDEX, name=derived(op.results[0], "size"))
        rewriter.update(op, operands=[source, *sizes], respell=True)

    return update if len(quotients) == result.shape.count(None) else None


def _index_position(op: Operation) -> Update:
    """`[%i : i32]` becomes `[%index]`."""

    def update(rewriter: Rewriter) -> None:
        operands = [value_of(use) for use in op.operands if use.role != "position"]
        positions = [*map(value_of, op.segment("position"))]
        for position in positions:
            cast = partial(rewriter.before(op).value, "arith.index_castui", name=derived(position, "index"))
            operands.append(position if position.type == INDEX else cast([position], INDEX))
        numbers = {"static_position": DenseArrayAttr([DYNAMIC] * len(positions))}
        rewriter.update(op, name=name_today(op), operands=operands, attributes=numbers, respell=True)

    return update


def _state_kind(op: Operation) -> Update | None:
    """Unlike the old ops, linalg.elementwise converts no elements and needs a map for a scalar."""
    types = [operand.type for operand in op.operands if operand.type]
    if not types or not isinstance(types[-1], ShapedType) or len(set(map(element_of, types))) > 1:
        return None
    rank, ranks = types[-1].rank, [type_.rank if isinstance(type_, ShapedType) else 0 for type_ in types]
    maps = ArrayAttr([AffineMapAttr(rank, 0, [*map(Dim, range(own))]) for own in ranks])
    attributes = {"fun": None, "cast": None, "indexing_maps": maps if set(ranks) != {rank} else None}
    return lambda rewriter: rewriter.update(op, attributes=attributes, respell=True)


def _add_init_argument(op: Operation) -> Update | None:
    init, body = op.operands[-1].type, op.regions[0].blocks[0]

    def update(rewriter: Rewriter) -> None:
        assert init
        argument = rewriter.before(op).argument(element_of(init), "init")
        rewriter.update(op, arguments={body: [*body.arguments, argument]}, respell=True)

    return update if init else None


def _yield_from_gpu(op: Operation) -> Update:
    def update(rewriter: Rewriter) -> None:
        rewriter.update(op, name=name_today(op))
        for last in op.children[-1:]:
            if last.name == "vector.yield":
                rewriter.update(last, name="gpu.yield")

    return update


def _drop_size(op: Operation) -> Update:
    return lambda rewriter: rewriter.update(op, attributes={"size": None}, respell=True)


_PLANS: dict[str, Callable[[Operation], Update | None]] = {
    "bufferization.to_memref": _print_again,
    "bufferization.to_tensor": _print_again,
    "gpu.module_end": lambda op: lambda rewriter: rewriter.erase(op),
    "gpu.printf": _print_again,
    "linalg.batch_matmul_transpose_a": _print_again,
    "linalg.batch_matmul_transpose_b": _print_again,
    "linalg.elemwise_binary": _state_kind,
    "linalg.elemwise_unary": _state_kind,
    "linalg.map": _add_init_argument,
    "linalg.matmul_transpose_a": _print_again,
    "linalg.matmul_transpose_b": _print_again,
    "llvm.intr.lifetime.end": _drop_size,
    "llvm.intr.lifetime.start": _drop_size,
    "memref.expand_shape": _state_output_shape,
    "tensor.expand_shape": _state_output_shape,
    "vector.extractelement": _index_position,
    "vector.insertelement": _index_position,
    "vector.splat": _print_again,
    "vector.warp_execute_on_lane_0": _yield_from_gpu,
}
