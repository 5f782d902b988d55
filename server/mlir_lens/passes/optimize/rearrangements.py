"""Reads a transposed or broadcast tensor through the indexing maps of its users, in place of making it."""

from collections.abc import Sequence
from functools import partial

from mlir_lens.analysis.costs import size_of
from mlir_lens.dialects.common.sizes import reassociation
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.ir import affine
from mlir_lens.ir.affine import AffineExpr, Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, integers
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import TensorType
from mlir_lens.passes.optimize import chains
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.destinations import erase_if_spent
from mlir_lens.passes.optimize.improvement import ALLOCATION, Improvement
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.rewriter import Rewriter

# For each dimension of the source, its index in terms of the result's dimensions.
_Indices = Sequence[AffineExpr]
_CONTRACT = "linalg.contract"
# The loops behind each operand of the named ops that accept other maps.
_DEFAULT_LOOPS = {
    "linalg.matmul": ((0, 2), (2, 1), (0, 1)),
    "linalg.batch_matmul": ((0, 1, 3), (0, 3, 2), (0, 1, 2)),
    "linalg.batch_reduce_matmul": ((0, 1, 3), (0, 3, 2), (1, 2)),
}


def source_indices(op: Operation) -> _Indices | None:
    """`None` unless the op does nothing but rearrange or repeat the elements of a tensor."""
    if len(op.operands) != 2 or len(op.results) != 1 or not all(use.is_tensor for use in op.operands):
        return None
    rank = tensor_type(op.results[0]).rank
    if op.name == "linalg.transpose":
        order = integers(op.attributes.get("permutation"))
        return [Dim(order.index(dimension)) for dimension in range(rank)]
    if op.name == "linalg.broadcast":
        added = integers(op.attributes.get("dimensions"))
        return [Dim(dimension) for dimension in range(rank) if dimension not in added]
    if op.name != "linalg.generic" or len(body := op.regions[0].blocks[0].ops) != 1:
        return None
    maps = _maps(op)
    if not maps or body[0].operands[0].value is not op.regions[0].arguments[0] or not op.segment("inputs"):
        return None
    if {*maps[1].results} != {*map(Dim, range(rank))} or maps[1].dims != rank:
        return None
    loops = [Dim(maps[1].results.index(Dim(loop))) for loop in range(rank)]
    return [affine.substitute(result, loops, ()) for result in maps[0].results]


def folding(uses: Uses, op: Operation) -> Improvement | None:
    """Raises Declined if a user cannot read the source in that way."""
    indices = source_indices(op)
    if indices is None or not op.results[0].uses:
        return None
    source, result = value_of(op.operands[0]), op.results[0]
    if not chains.is_plain(source) or not chains.is_plain(result):
        return None
    _require_readable(result, indices)
    if uses.is_written(chains.base_of(source)):
        raise Declined(f"{source.name} is also written, so reading it later would cost a copy.")
    if chains.may_change_unseen(uses, source):
        raise Declined(f"{source.name} may be in a memref or a global, which could change before it is read.")
    title = f"Read {source.name} through indexing maps"
    return Improvement(op, title, ALLOCATION, size_of(result), partial(_fold, op))


def _maps(op: Operation) -> list[AffineMapAttr] | None:
    if isinstance(listed := op.attributes.get("indexing_maps"), ArrayAttr):
        maps = [it for it in listed.items if isinstance(it, AffineMapAttr) and not it.symbols]
        return maps if len(maps) == len(op.operands) else None
    loops = _DEFAULT_LOOPS.get(op.name)
    return (loops and [AffineMapAttr(len(loops[0]) + 1, 0, [*map(Dim, own)]) for own in loops]) or None


def _permutation(indices: _Indices, rank: int) -> list[int] | None:
    order = [index.position for index in indices if isinstance(index, Dim)]
    return order if len(indices) == rank and sorted(order) == [*range(rank)] else None


def _require_readable(value: Value, indices: _Indices) -> None:
    order = _permutation(indices, tensor_type(value).rank)
    for user in dict.fromkeys(use.op for use in value.uses):
        if user.name == "tensor.extract_slice" and order and tensor_type(user.results[0]).rank == len(order):
            _require_readable(user.results[0], indices)
        elif (reshaped := _past_unit_reshape(user, indices)) is not None:
            _require_readable(user.results[0], reshaped)
        elif _composed(user, value, indices) is None:
            raise Declined(f"{described(user, True)} cannot read {value.name} through an indexing map.")


def _past_unit_reshape(op: Operation, indices: _Indices) -> _Indices | None:
    """The indices in terms of the result of a reshape that only adds or drops dimensions of size 1."""
    if op.name not in ("tensor.expand_shape", "tensor.collapse_shape"):
        return None
    is_expansion = op.name == "tensor.expand_shape"
    before, after = tensor_type(op.operands[0]).shape, tensor_type(op.results[0]).shape
    replaced: list[AffineExpr] = [0] * len(before)
    for few, group in enumerate(reassociation(op)):
        kept, *others = [at for at in group if (after if is_expansion else before)[at] != 1] or group[-1:]
        if others:
            return None
        replaced[few if is_expansion else kept] = Dim(kept if is_expansion else few)
    return [affine.substitute(index, replaced, ()) for index in indices]


def _composed(user: Operation, value: Value, indices: _Indices) -> list[AffineMapAttr] | None:
    """The user's maps once it takes the source for `value`, if it, or a `linalg.contract`, accepts them."""
    maps = _maps(user)
    if not maps or user.name not in (*_DEFAULT_LOOPS, _CONTRACT, "linalg.generic"):
        return None
    for use in (use for use in user.operands if use.value is value):
        if use.role != "inputs":
            return None
        old = maps[use.index]
        maps[use.index] = AffineMapAttr(
            old.dims, 0, [affine.substitute(it, old.results, ()) for it in indices]
        )
    loops, used = {*map(Dim, range(maps[0].dims))}, [{*map_.results} for map_ in maps]
    # Each loop takes its bound from an operand that it indexes directly.
    if not loops.issubset(set().union(*used)):
        return None
    if user.name == "linalg.generic":
        return maps
    is_projected = all(
        own <= loops and len(own) == len(map_.results) for own, map_ in zip(used, maps, strict=True)
    )
    return maps if is_projected and loops - used[2] <= used[0] & used[1] else None


def _name_for(user: Operation, maps: Sequence[AffineMapAttr]) -> str:
    """A named matmul lets its inputs be transposed within a batch, and `linalg.contract` takes the rest."""
    for loops, map_ in zip(_DEFAULT_LOOPS.get(user.name, ()), maps, strict=False):
        own = [*map(Dim, loops)]
        if {*map_.results} != {*own} or map_.results[:-2] != tuple(own[:-2]):
            return _CONTRACT
    return ""


def _fold(op: Operation, rewriter: Rewriter) -> None:
    """An earlier fold may have changed this op and its users, so it is looked at anew."""
    indices, destination = source_indices(op), value_of(op.operands[1])
    assert indices is not None
    try:
        _require_readable(op.results[0], indices)
    except Declined:
        return
    _read_source(rewriter, op.results[0], value_of(op.operands[0]), indices)
    rewriter.erase(op)
    erase_if_spent(rewriter, destination)


def _read_source(rewriter: Rewriter, value: Value, source: Value, indices: _Indices) -> None:
    for user in dict.fromkeys(use.op for use in value.uses):
        if maps := _composed(user, value, indices):
            inputs = [source if use.value is value else value_of(use) for use in user.segment("inputs")]
            changed = {"indexing_maps": ArrayAttr(maps)}
            rewriter.update(user, name=_name_for(user, maps), operands={"inputs": inputs}, attributes=changed)
            continue
        if (reshaped := _past_unit_reshape(user, indices)) is not None:
            _read_source(rewriter, user.results[0], source, reshaped)
            rewriter.erase(user)
            continue
        part, order = user.results[0], _permutation(indices, len(indices)) or []
        place = [[_index(numbers[at]) for at in order] for numbers in slice_of(user)]
        type_ = TensorType([tensor_type(part).shape[at] for at in order], tensor_type(part).element)
        _read_source(
            rewriter, part, ops.take_slice(rewriter.before(user), source, place, type_, part.name), indices
        )
        rewriter.erase(user)


def _index(item: int | Operand) -> int | Value:
    return item if isinstance(item, int) else value_of(item)
