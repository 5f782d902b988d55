"""Rectangular parts of a tensor whose bounds are constants."""

from collections.abc import Iterator

from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.places import AccessesPlace, Place
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.types import TensorType

Box = tuple[range, ...]


def whole_box(value: Value) -> Box | None:
    type_ = value.type
    if not isinstance(type_, TensorType) or not type_.is_static:
        return None
    return tuple(range(size or 0) for size in type_.shape)


def box_of(part: Slice) -> Box | None:
    ranges = []
    for offset, size, stride in zip(*(map(constant, numbers) for numbers in part), strict=False):
        if offset is None or size is None or stride != 1:
            return None
        ranges.append(range(offset, offset + size))
    return tuple(ranges)


def place_at(use: Operand) -> Place | None:
    """The part of this operand that its op loads or stores, if the op touches no more."""
    model = use.op.interface(AccessesPlace)
    place = model.place(use.op) if model else None
    return place if place and place.container is use and place.is_measured else None


def box_at(use: Operand) -> Box | None:
    if place := place_at(use):
        return box_of(place.slice)
    indices, type_ = use.op.segment("indices"), use.type
    if use.op.name in ("tensor.extract", "tensor.insert") and isinstance(type_, TensorType):
        return box_of(Slice(indices, [1] * len(indices), [1] * len(indices)))
    return None


def overlap(first: Box, second: Box) -> bool:
    return all(max(a.start, b.start) < min(a.stop, b.stop) for a, b in zip(first, second, strict=False))


def within(parts: list[Box], box: Box) -> list[Box]:
    """What the box has in common with each part that it overlaps."""
    return [
        tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(part, box, strict=False))
        for part in parts
        if overlap(part, box)
    ]


def shifted(inner: Box, outer: Box) -> Box:
    """`inner`, which counts from the corner of `outer`, counted as `outer` is."""
    return tuple(range(a.start + b.start, a.stop + b.start) for a, b in zip(inner, outer, strict=False))


def without(box: Box, hole: Box) -> Iterator[Box]:
    if not overlap(box, hole):
        yield box
        return
    rest = [*box]
    for axis, (ours, theirs) in enumerate(zip(box, hole, strict=False)):
        for side in (range(ours.start, theirs.start), range(theirs.stop, ours.stop)):
            if side:
                yield (*rest[:axis], side, *rest[axis + 1 :])
        rest[axis] = range(max(ours.start, theirs.start), min(ours.stop, theirs.stop))
