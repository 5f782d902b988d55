"""Strides and offsets of memref types, and the layouts of views on them."""

from collections.abc import Sequence
from math import prod

from mlir_lens.ir.affine import AffineExpr, Binary, Dim, leaves
from mlir_lens.ir.attributes import AffineMapAttr, Attribute, StridedLayout
from mlir_lens.ir.types import MemRefType, ShapedType, Size, Type, VectorType

Groups = Sequence[Sequence[int]]


def times(first: Size, second: Size) -> Size:
    if first == 0 or second == 0:
        return 0
    return None if first is None or second is None else first * second


def plus(first: Size, second: Size) -> Size:
    return None if first is None or second is None else first + second


def shaped_like(type_: ShapedType, layout: Attribute | None, space: Attribute | None) -> MemRefType:
    if not type_.ranked:
        return MemRefType(None, type_.element, None, space)
    return MemRefType(type_.shape, type_.element, layout, space)


def identity(type_: ShapedType, space: Attribute | None) -> MemRefType:
    return shaped_like(type_, None, space)


def fully_dynamic(type_: ShapedType, space: Attribute | None) -> MemRefType:
    return shaped_like(type_, StridedLayout([None] * type_.rank, None), space)


def is_contiguous(type_: MemRefType) -> bool:
    """Whether MLIR counts the layout as the identity, as it also does `strided<[1]>`."""
    return type_.layout is None or type_.layout.text == "strided<[1]>"


def strided(type_: MemRefType) -> StridedLayout | None:
    """The layout as strides and an offset, if it can be put that way."""
    layout = type_.layout
    if isinstance(layout, StridedLayout):
        return layout
    strides: list[Size] = [0] * type_.rank
    if layout is None:
        running: Size = 1
        for index in reversed(range(type_.rank)):
            strides[index] = running
            running = times(running, type_.shape[index] or None)
        return StridedLayout(strides, 0)
    if not isinstance(layout, AffineMapAttr) or len(layout.results) != 1 or layout.dims != type_.rank:
        return None
    offset: list[Size] = [0]
    return StridedLayout(strides, offset[0]) if _spread(layout.results[0], 1, strides, offset) else None


def _spread(expr: AffineExpr, factor: Size, strides: list[Size], offset: list[Size]) -> bool:
    """Add `factor * expr` to the strides and the offset. False if it is not linear."""
    if isinstance(expr, Dim):
        strides[expr.position] = plus(strides[expr.position], factor)
    elif not _has_dims(expr) or not isinstance(expr, Binary):
        offset[0] = plus(offset[0], times(factor, expr if isinstance(expr, int) else None))
    elif expr.operator == "+":
        return _spread(expr.left, factor, strides, offset) and _spread(expr.right, factor, strides, offset)
    elif expr.operator == "*":
        varying, scale = (expr.left, expr.right) if _has_dims(expr.left) else (expr.right, expr.left)
        return _spread(varying, times(factor, scale if isinstance(scale, int) else None), strides, offset)
    else:
        return False
    return True


def _has_dims(expr: AffineExpr) -> bool:
    return any(isinstance(leaf, Dim) for leaf in leaves(expr))


def kept_dimensions(sizes: Sequence[Size], reduced: Sequence[Size]) -> list[int]:
    """Which of a slice's dimensions remain when unit ones are dropped to give the shape `reduced`."""
    kept: list[int] = []
    for index, size in enumerate(sizes):
        if len(sizes) == len(reduced) or (len(kept) < len(reduced) and size == reduced[len(kept)]):
            kept.append(index)
    return kept


def subview(
    source: MemRefType,
    result: ShapedType,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    steps: Sequence[Size],
) -> MemRefType | None:
    layout = strided(source)
    if layout is None:
        return None
    offset = layout.offset
    for start, stride in zip(offsets, layout.strides, strict=True):
        offset = plus(offset, times(start, stride))
    strides = [times(layout.strides[index], steps[index]) for index in kept_dimensions(sizes, result.shape)]
    return shaped_like(result, StridedLayout(strides, offset), source.space)


def expanded(source: MemRefType, result: ShapedType, groups: Groups) -> MemRefType | None:
    if is_contiguous(source):
        return identity(result, source.space)
    layout = strided(source)
    if layout is None:
        return None
    strides: list[Size] = [1] * result.rank
    for group, stride in zip(groups, layout.strides, strict=True):
        for index in reversed(group):
            strides[index] = stride
            stride = times(stride, result.shape[index])
    return shaped_like(result, StridedLayout(strides, layout.offset), source.space)


def collapsed(source: MemRefType, result: ShapedType, groups: Groups) -> MemRefType | None:
    """`None` unless the type shows that each group of dimensions is contiguous."""
    if is_contiguous(source):
        return identity(result, source.space)
    layout = strided(source)
    if layout is None:
        return None
    shape, strides = source.shape, []
    for group in groups:
        last = next((index for index in reversed(group) if shape[index] != 1), group[0])
        stride = layout.strides[last] if shape[last] is not None or last == group[0] else None
        strides.append(stride)
        for index in reversed(group[1:]):
            stride, actual = times(stride, shape[index]), layout.strides[index - 1]
            if shape[index - 1] != 1 and (stride is None or stride != actual):
                return None
    return shaped_like(result, StridedLayout(strides, layout.offset), source.space)


def casts_safely(source: MemRefType, target: MemRefType) -> bool:
    """Whether `memref.cast` turns one into the other and cannot fail at run time."""
    if source == target or not source.ranked or not target.ranked:
        return True
    have, want = strided(source), strided(target)
    if have is None or want is None or source.space != target.space:
        return False
    pairs = zip((have.offset, *have.strides), (want.offset, *want.strides), strict=True)
    return all(wanted is None or had == wanted for had, wanted in pairs)


def element_bytes(element: Type) -> int | None:
    """The distance between two elements of a memref, as LLVM lays them out on 64-bit targets."""
    rows, bits = 1, element.bits
    if isinstance(element, VectorType) and bits and element.rank > 1:
        # A vector of several dimensions is an array of its rows, and only those are padded.
        rows = prod(size or 1 for size in element.shape[:-1])
        bits //= rows
    return rows << max((bits - 1).bit_length() - 3, 0) if bits else None
