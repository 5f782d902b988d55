"""Which part of which buffer an operand, or an op's access to it, covers."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.analysis.index_values import Linear
from mlir_lens.analysis.memory.numbers import Evaluation, added, number_in
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.buffers import handovers_of
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.indices import as_written
from mlir_lens.interfaces.reach import Permutes, Reach, Reaches, Regroups
from mlir_lens.interfaces.subsets import SubsetExtraction
from mlir_lens.ir.layouts import kept_dimensions
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import rests_on
from mlir_lens.ir.types import ShapedType

_LONGEST_CHAIN = 200


class Span(NamedTuple):
    """`size` elements along one dimension of the root. `dimension` is the view's, if it has kept it."""

    offset: Linear
    size: Linear
    stride: int
    dimension: int | None


class Footprint(NamedTuple):
    """A part of `root`, the value that a chain of views starts from. With no `spans` we do not know which.

    If it `is_regrouped`, its dimensions are no longer those of the spans.
    """

    root: Value
    spans: Sequence[Span] | None
    is_whole: bool = False
    is_regrouped: bool = False


def reach_of(op: Operation) -> Reach | None:
    model = op.interface(Reaches)
    reach = model.reach(op) if model and is_well_formed(op) else None
    type_ = reach.container.type if reach else None
    fits = reach and isinstance(type_, ShapedType) and type_.ranked and type_.rank == len(reach.stretches)
    return reach if fits else None


def viewed_operand(value: Value) -> Operand | None:
    """The operand of which the value is a cast, a part or a reshape."""
    rests_on(value.op)
    op = value.defining_op
    if op is None or op.regions or not op.operands or not is_well_formed(op):
        return None
    if value.is_tensor:
        is_view = op.interface(Regroups) or op.interface(SubsetExtraction)
        return op.operands[0] if is_view else None
    sources = [handover.operand for handover in handovers_of(op) if handover.value is value]
    return sources[0] if len(sources) == 1 else None


def window_of(value: Value, evaluation: Evaluation, depth: int = 0) -> Footprint:
    """All that the value gives access to."""
    if value not in evaluation.windows:
        evaluation.windows[value] = _window_of(value, evaluation, depth)
    window: Footprint = evaluation.windows[value]
    return window


def _window_of(value: Value, evaluation: Evaluation, depth: int) -> Footprint:
    source = viewed_operand(value) if depth < _LONGEST_CHAIN else None
    type_ = value.type
    rank = type_.rank if isinstance(type_, ShapedType) and type_.ranked else None
    if source is None or source.value is None:
        spans = [Span({}, evaluation.extent(value, at), 1, at) for at in range(rank or 0)]
        return Footprint(value, None if rank is None else spans, is_whole=True)
    outer, op = window_of(source.value, evaluation, depth + 1), value.op
    if op.interface(Regroups):
        return outer._replace(is_regrouped=True)
    if (permutes := op.interface(Permutes)) and outer.spans is not None and not outer.is_regrouped:
        places: dict[int | None, int] = {source: at for at, source in enumerate(permutes.order(op))}
        return Footprint(outer.root, [it._replace(dimension=places.get(it.dimension)) for it in outer.spans])
    if reach := reach_of(op):
        sizes = as_written([stretch.size for stretch in reach.stretches])
        kept = kept_dimensions(sizes, type_.shape if isinstance(type_, ShapedType) else ())
        return _narrowed(outer, reach, evaluation, kept)
    is_cast = not known_effects(op) and all(it.relation == "same" for it in handovers_of(op))
    return outer if is_cast else Footprint(outer.root, None)


def footprint_of(use: Operand, evaluation: Evaluation) -> Footprint | None:
    """What the op gets at through this operand, or may."""
    if use.value is None:
        return None
    window, reach = window_of(use.value, evaluation), reach_of(use.op)
    return _narrowed(window, reach, evaluation, ()) if reach and reach.container is use else window


def _narrowed(outer: Footprint, reach: Reach, evaluation: Evaluation, kept: Sequence[int]) -> Footprint:
    assert reach.container.value
    parts = [
        (evaluation.of_formula(it.offset), evaluation.linear(it.size), evaluation.number(it.stride))
        for it in reach.stretches
    ]
    container = reach.container.value
    is_all = reach.is_exact and all(
        (offset, size, stride) == ({}, evaluation.extent(container, at), 1)
        for at, (offset, size, stride) in enumerate(parts)
    )
    if is_all and (outer.spans is None or outer.is_regrouped):
        return outer
    runs_on = any(
        it.runs_on and (number_in(added(added(offset, size), evaluation.extent(container, at), -1)) or 0) > 0
        for at, (it, (offset, size, _)) in enumerate(zip(reach.stretches, parts, strict=True))
    )
    if outer.spans is None or outer.is_regrouped or not reach.is_exact or runs_on:
        return Footprint(outer.root, None)
    spans = []
    for span in outer.spans:
        if span.dimension is not None:
            offset, size, stride = parts[span.dimension] if span.dimension < len(parts) else ({}, {}, None)
            if stride is None or stride <= 0:
                return Footprint(outer.root, None)
            dimension = kept.index(span.dimension) if span.dimension in kept else None
            span = Span(added(span.offset, offset, span.stride), size, span.stride * stride, dimension)
        spans.append(span)
    return Footprint(outer.root, spans, outer.is_whole and is_all)


def surely_overlap(first: Footprint, second: Footprint) -> bool:
    """Whether some element is in both. A size that is not known is taken not to be 0."""
    if first.root is not second.root:
        return False
    if first.is_whole or second.is_whole:
        return all(span.size for it in (first, second) for span in it.spans or ())
    if first.spans is None or second.spans is None:
        return False
    return all(map(_spans_meet, first.spans, second.spans))


def shifts(first: Footprint, second: Footprint) -> list[int | None]:
    """How much further on the second starts, in each dimension of their root."""
    pairs = zip(first.spans or (), second.spans or (), strict=False)
    return [number_in(added(theirs.offset, ours.offset, -1)) for ours, theirs in pairs]


def _spans_meet(first: Span, second: Span) -> bool:
    shift = number_in(added(second.offset, first.offset, -1))
    if shift is None or not first.size or not second.size:
        return False
    if shift < 0:
        first, second, shift = second, first, -shift
    ours, theirs = (number_in(span.size) or 1 for span in (first, second))
    places = (shift + at * second.stride for at in range(min(theirs, first.stride)))
    return any(place % first.stride == 0 and place // first.stride < ours for place in places)
