"""Computes a tensor straight into the place that it would be copied to.

That is a slice or the whole of an insertion's destination, the middle of a pad, or a part of a concat. Any
destination that an op overwrites can be replaced by such a place, through the reshapes on the way.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from mlir_lens.analysis.costs import size_of
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.interfaces.buffers import Copies, is_memref
from mlir_lens.interfaces.indices import mixed
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.interfaces.subsets import Slice, SubsetInsertion
from mlir_lens.ir.attributes import DenseArrayAttr, ElementsAttr, IntegerAttr, TypedAttr
from mlir_lens.ir.dominance import is_available, is_before
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX
from mlir_lens.passes.copies.final_places import require_free_memref
from mlir_lens.passes.copies.own_destinations import filler_of
from mlir_lens.passes.copies.redirection import tensor_in_memref
from mlir_lens.passes.empties import is_empty
from mlir_lens.passes.motion.reordering import (
    memrefs_behind,
    needed_before,
    require_reached,
    require_same_inputs,
    require_untouched,
)
from mlir_lens.passes.optimize import chains
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.destinations import erase_if_spent
from mlir_lens.passes.optimize.improvement import COPY, Improvement
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter

_RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape")
_NEED_OWN_BUFFER = ("tensor.collapse_shape", "tensor.reshape", "tensor.pad", "tensor.concat")
_MOST_STARTS = 48


class Start(NamedTuple):
    """A destination whose contents do not matter, and the reshapes after it, the last one first."""

    use: Operand
    reshapes: tuple[Operation, ...]


def starts_of(uses: Uses, source: Operand, may_live_on: bool = False) -> list[Start]:
    """Where the making of the source could begin in another buffer, earliest first."""
    facts, value, reader = uses.facts, value_of(source), host_of(source.op)
    starts: list[Start] = []
    reshapes: tuple[Operation, ...] = ()
    while value.block is reader.block and not value.is_argument and len(starts) < _MOST_STARTS:
        if value.op.name in _RESHAPES and tensor_type(value).is_static:
            reshapes, value = (*reshapes, value.op), value_of(value.op.operands[0])
            continue
        destination = chains.destination_of(facts, value)
        is_spent = uses.last(value) <= reader.order or (may_live_on and value is source.value)
        if destination is None or facts.access(destination).pinned or not is_spent:
            break
        value, reader = value_of(destination), destination.op
        if chains.is_blank(value) or chains.is_overwritten(facts, destination):
            starts.append(Start(destination, reshapes))
    return starts[::-1]


def in_insertion(uses: Uses, source: Operand) -> Iterator[Improvement]:
    """The ways to compute an insertion's source in its place, best first. Raises Declined for a near miss."""
    insertion, facts = source.op, uses.facts
    model = insertion.interface(SubsetInsertion)
    if model is None or model.inserted(insertion)[0] is not source or not chains.is_plain(value_of(source)):
        return
    container, place = model.inserted(insertion)[1]
    is_alike = getattr(container.type, "shape", None) == tensor_type(source).shape
    if place is None and not (container.type == source.type or (is_memref(container) and is_alike)):
        return
    last, reasons, found = host_of(insertion), [], False
    for anchor, starts in _beginnings(uses, source):
        try:
            moved = needed_before(anchor, (use.value for use in insertion.operands if use is not source))
            require_same_inputs(moved, anchor, facts)
            if not ops.shaped_type_of(value_of(container)).is_static or insertion.operands[2:]:
                require_reached(anchor, last)
            if container.is_tensor:
                require_untouched(memrefs_behind(value_of(container), facts), anchor, last)
            else:
                require_free_memref(facts, [it.use for it in starts], insertion, value_of(container), anchor)
        except Declined as refusal:
            reasons.append(str(refusal))
        else:
            found, made = True, anchor.results[0].name
            what = source.name if made == source.name else f"everything from {made} to {source.name}"
            title = f"Compute {what} straight into {container.name}"
            yield Improvement(
                insertion,
                title,
                COPY,
                size_of(source),
                partial(_insert, anchor, starts, source, moved),
                [anchor, value_of(container).op, *moved],
            )
    if reasons and not found:
        raise Declined(reasons[0])


def _beginnings(uses: Uses, source: Operand) -> Iterator[tuple[Operation, list[Start]]]:
    """The op before which the place has to be known, and the start of each branch from there on."""
    for start in starts_of(uses, source):
        # Eliminating the empty tensor does that, but only for the copies that bufferization adds.
        if start.reshapes or not is_empty(value_of(start.use).op) or source.op.interface(Copies):
            yield start.use.op, [start]
    value = value_of(source)
    choice = value.defining_op
    if (
        choice
        and choice.name == "scf.if"
        and len(value.uses) == 1
        and choice.block is host_of(source.op).block
    ):
        yielded = [region.blocks[0].ops[-1].operands[value.index] for region in choice.regions]
        each = [starts_of(uses, use, may_live_on=len(value_of(use).uses) == 1) for use in yielded]
        if all(each) and not any(starts[0].reshapes for starts in each):
            yield choice, [starts[0] for starts in each]


def in_written_copy(uses: Uses, copy: Operation) -> Improvement | None:
    """For a `linalg.copy` that its source can be computed in place of. Raises Declined for a near miss."""
    if not copy.interface(Copies) or not copy.results or not copy.operands[0].is_tensor:
        return None
    source = copy.operands[0]
    found = next(in_insertion(uses, source), None) if len(value_of(source).uses) == 1 else None
    # Another such copy may be gone by then.
    if found is None or any(op.interface(Copies) for op in (value_of(source).op, *found.rests_on)):
        return None

    def rewrite(rewriter: Rewriter) -> None:
        found.rewrite(rewriter)
        rewriter.replace(copy, [value_of(source)])

    return found._replace(rewrite=rewrite)


def _insert(
    anchor: Operation,
    starts: Sequence[Start],
    source: Operand,
    moved: Sequence[Operation],
    rewriter: Rewriter,
) -> None:
    model, builder = source.op.interface(SubsetInsertion), rewriter.before(anchor)
    assert model
    container, place = model.inserted(source.op)[1]
    for op in moved:
        builder.put(op)
    target = value_of(container)
    if place:
        target = ops.take_slice(
            builder, target, _bounds(place), tensor_type(source), derived(source.value, "place")
        )
    elif is_memref(target):
        target = tensor_in_memref(
            builder, source.op, target, tensor_type(source), derived(source.value, "place")
        )
    for start in starts:
        _begin_in(builder, start, target)


def _bounds(place: Slice) -> ops.SliceBounds:
    return [[it if isinstance(it, int) else value_of(it) for it in part] for part in place]


def in_constant(uses: Uses, insertion: Operation) -> Improvement | None:
    """A constant of one number is filled into its slice, and not copied there."""
    model = insertion.interface(SubsetInsertion)
    source, (container, place) = model.inserted(insertion) if model else (None, (None, None))
    if not (source and container and place and chains.is_plain(value_of(source))):
        return None
    number = filler_of(value_of(source))
    if not isinstance(number, ElementsAttr) or not tensor_type(source).is_static:
        return None

    def rewrite(rewriter: Rewriter) -> None:
        builder, old = rewriter.before(host_of(insertion), near=insertion), value_of(source)
        type_ = tensor_type(source)
        part = ops.take_slice(builder, value_of(container), _bounds(place), type_, derived(old, "place"))
        scalar = ops.constant(builder, TypedAttr(number.body, type_.element), derived(old, "number"))
        rewriter.set_operand(source, ops.fill(builder, scalar, part, derived(old, "filled")))
        if not old.uses:
            rewriter.erase(old.op)

    title = f"Fill the slice of {container.name} instead of copying {source.name}"
    return Improvement(insertion, title, COPY, size_of(source), rewrite)


def _begin_in(builder: Builder, start: Start, place: Value) -> None:
    for reshape in start.reshapes:
        type_, attributes = (
            tensor_type(reshape.operands[0]),
            {"reassociation": reshape.attribute("reassociation")},
        )
        if reshape.name == "tensor.collapse_shape":
            attributes["static_output_shape"] = DenseArrayAttr([size or 0 for size in type_.shape])
        inverse = _RESHAPES[reshape.name == _RESHAPES[0]]
        place = builder.value(inverse, {"src": [place]}, type_, attributes, name=derived(place, "view"))
    old = value_of(start.use)
    builder.rewriter.set_operand(start.use, place)
    erase_if_spent(builder.rewriter, old)


def in_enclosure(uses: Uses, op: Operation) -> Improvement | None:
    """For a pad or a concat. Raises Declined for a near miss."""
    if op.name not in ("tensor.pad", "tensor.concat") or not chains.is_plain(op.results[0]):
        return None
    return _in_pad(uses, op) if op.name == "tensor.pad" else _in_concat(uses, op)


def _strided_start(uses: Uses, source: Operand, after: Operation | None = None) -> Start | None:
    """The earliest start from which every op can work in a buffer that is not contiguous."""
    best, value = None, value_of(source)
    may_live_on = source.op.name == "tensor.pad" and _may_stay_strided(uses, source)
    for start in reversed(starts_of(uses, source, may_live_on)):
        if start.reshapes or (after and not is_before(after, start.use.op)):
            break
        while value is not start.use.value:
            if not all(use is source or _takes_any_layout(use.op) for use in uses.of(value)):
                return best
            destination = chains.destination_of(uses.facts, value)
            assert destination
            value = value_of(destination)
        best = start
    return best


def _may_stay_strided(uses: Uses, padded: Operand) -> bool:
    """Whether what is later computed over the padded tensor can do without a contiguous buffer too."""
    values = [value_of(padded)]
    for value in values:
        later = [use for use in uses.of(value) if use is not padded]
        if value is not padded.value and any(use.op.name == "tensor.pad" for use in later):
            # That pad takes over from here.
            continue
        if (
            uses.last(value) == inf
            or len(values) > _MOST_STARTS
            or not all(_takes_any_layout(it.op) for it in later)
        ):
            return False
        accesses = [uses.facts.access(use) for use in later]
        values += [link.value for access in accesses if access.writes for link in access.links]
    return True


def _takes_any_layout(op: Operation) -> bool:
    """A second pad or concat could claim the same start."""
    return op.name not in _NEED_OWN_BUFFER and not op.has("CallOpInterface")


def _sizes(builder: Builder, start: Start) -> list[int | Value]:
    sizes: list[int | Value] = []
    for dimension in range(tensor_type(start.use).rank):
        size = IndexValues().size(value_of(start.use), dimension)
        is_static = tensor_type(start.use).shape[dimension] is not None
        if isinstance(size, int):
            sizes.append(size if is_static else ops.index(builder, size))
        else:
            sizes.append(ops.dim(builder, *size) if isinstance(size, tuple) else value_of(size))
    return sizes


def _in_pad(uses: Uses, pad: Operation) -> Improvement:
    source, body = pad.operands[0], pad.regions[0].blocks[0].ops
    filler, start = value_of(body[-1].operands[0]), _strided_start(uses, pad.operands[0])
    if start is None:
        raise Declined(f"{source.name} is not made here for this pad alone.")
    is_constant = not filler.is_argument and filler.op.has("ConstantLike")
    if len(body) > 1 + (is_constant and filler.block is body[0].block) or filler.op is pad:
        raise Declined("The padding is not one number.")
    given = [*map(value_of, pad.operands[1:]), *([] if is_constant else [filler])]
    if late := next((value for value in given if not is_available(value, start.use.op)), None):
        raise Declined(f"{late.name} is not yet known where {source.name} is made.")
    title = f"Compute {source.name} in the middle of {pad.results[0].name}"
    return Improvement(pad, title, COPY, size_of(source), partial(_pad_first, pad, start), [start.use.op])


def _pad_first(pad: Operation, start: Start, rewriter: Rewriter) -> None:
    builder, result = rewriter.before(start.use.op, near=pad), pad.results[0]
    filler, inner = value_of(pad.regions[0].blocks[0].ops[-1].operands[0]), _sizes(builder, start)
    if not is_available(filler, start.use.op):
        filler = builder.clone(filler.op, name=derived(result, "filler")).results[0]
    low, high = (
        [it if isinstance(it, int) else value_of(it) for it in mixed(pad, f"static_{side}", side)]
        for side in ("low", "high")
    )
    shape = tensor_type(result).shape
    sizes = [
        _sum(builder, terms, result)
        for size, *terms in zip(shape, low, inner, high, strict=True)
        if size is None
    ]
    whole = ops.empty(builder, tensor_type(result), sizes, derived(result, "empty"))
    whole = ops.fill(builder, filler, whole, derived(result, "border"))
    place = (low, inner, [1] * len(inner))
    _begin_in(
        builder,
        start,
        ops.take_slice(builder, whole, place, tensor_type(start.use), derived(result, "middle")),
    )
    rewriter.replace(
        pad, [_insert_slice(rewriter.before(pad), value_of(pad.operands[0]), whole, place, result.name)]
    )


def _sum(builder: Builder, terms: Sequence[int | Value], result: Value) -> Value:
    number = sum(term for term in terms if isinstance(term, int))
    values = [term for term in terms if isinstance(term, Value)]
    total, *rest = [*values, ops.index(builder, number)] if number or not values else values
    for term in rest:
        total = builder.value("arith.addi", [total, term], INDEX, name=derived(result, "size"))
    return total


def _insert_slice(builder: Builder, part: Value, whole: Value, place: ops.SliceBounds, name: str) -> Value:
    operands, attributes = ops.slice_parts(place)
    operands = {"source": [part], "dest": [whole], **operands}
    return builder.value("tensor.insert_slice", operands, tensor_type(whole), attributes, name=name)


def _in_concat(uses: Uses, concat: Operation) -> Improvement:
    axis, shape = _axis(concat), tensor_type(concat.results[0]).shape
    for use in concat.operands:
        own = tensor_type(use).shape
        if None in (own[axis], shape[axis]) or (*own[:axis], shape[axis], *own[axis + 1 :]) != shape:
            raise Declined(f"The sizes of {use.name} are not as static as a part's have to be.")
    local = [
        use
        for use in concat.operands
        if value_of(use).block is concat.block and not value_of(use).is_argument
    ]
    starts: dict[Operand, Start] = {}
    finished = None
    # One-Shot Bufferize does not see that two parts are apart, so each is done before the next begins.
    for use in sorted(local, key=lambda use: value_of(use).op.order):
        if len(value_of(use).uses) == 1 and (start := _strided_start(uses, use, finished)):
            starts[use], finished = start, value_of(use).op
    if not starts:
        raise Declined("No part is made here for this concat alone.")
    first, *others = map(size_of, starts)
    size = first._replace(amount=first.amount + sum(other.amount for other in others))
    title = f"Compute {', '.join(use.name for use in starts)} straight into {concat.results[0].name}"
    return Improvement(
        concat,
        title,
        COPY,
        size,
        partial(_concat_first, concat, starts),
        [it.use.op for it in starts.values()],
    )


def _axis(concat: Operation) -> int:
    stated = concat.attribute("dim")
    assert isinstance(stated, IntegerAttr)
    return stated.value


def _concat_first(concat: Operation, starts: dict[Operand, Start], rewriter: Rewriter) -> None:
    result, axis, first = concat.results[0], _axis(concat), next(iter(starts.values()))
    builder = rewriter.before(first.use.op, near=concat)
    sizes = _sizes(builder, first)
    whole = ops.empty(
        builder, tensor_type(result), [it for it in sizes if isinstance(it, Value)], derived(result, "empty")
    )
    order = [*starts, *(use for use in concat.operands if use not in starts)]
    for use in order:
        offset = sum(tensor_type(other).shape[axis] or 0 for other in concat.operands[: use.index])
        own = [*sizes[:axis], tensor_type(use).shape[axis] or 0, *sizes[axis + 1 :]]
        place = ([offset * (at == axis) for at in range(len(own))], own, [1] * len(own))
        builder = rewriter.before(concat)
        if start := starts.get(use):
            builder = rewriter.before(start.use.op, near=concat)
            _begin_in(
                builder,
                start,
                ops.take_slice(builder, whole, place, tensor_type(use), derived(result, "part")),
            )
            builder = (
                rewriter.before(concat) if use is order[-1] else rewriter.after(value_of(use).op, near=concat)
            )
        name = result.name if use is order[-1] else derived(result, "so_far")
        whole = _insert_slice(builder, value_of(use), whole, place, name)
    rewriter.replace(concat, [whole])
