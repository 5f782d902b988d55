"""Checks that the ops of several dialects have in common."""

from collections.abc import Iterator, Sequence
from math import prod

from mlir_lens.dialects.common.sizes import reassociation
from mlir_lens.interfaces.indices import as_written
from mlir_lens.interfaces.required import ranked, stated
from mlir_lens.interfaces.subsets import slice_of
from mlir_lens.interfaces.verification import Check
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.layouts import kept_dimensions
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.types import ShapedType, Size, Type, element_of, show_size
from mlir_lens.text.display import counted


def show_sizes(sizes: Sequence[Size]) -> str:
    return f"[{', '.join(map(show_size, sizes))}]"


def sizes_conflict(first: Sequence[Size], second: Sequence[Size]) -> bool:
    """Whether no shape at run time could be both."""
    pairs = zip(first, second, strict=False)
    return len(first) != len(second) or any(a != b and None not in (a, b) for a, b in pairs)


def index_count(given: int, indexed: ShapedType) -> Iterator[str]:
    if given != indexed.rank:
        noun = "index" if given == 1 else "indices"
        yield f"is given {given} {noun}, but {indexed} has rank {indexed.rank}"


def indexes(base: str, indices: str = "indices") -> Check:
    """The op has one of `indices` for each dimension of the operand `base`."""
    return lambda op: index_count(len(op.segment(indices)), ranked(op.operand(base)))


def sized_by(sizes: str) -> Check:
    """The op has one of `sizes` for each dynamic dimension of its result."""

    def check(op: Operation) -> Iterator[str]:
        result, given = ranked(op.results[0]), len(op.segment(sizes))
        if given != (wanted := result.shape.count(None)):
            yield f"is given {counted(given, 'size')}, but {result} has {counted(wanted, 'dynamic size')}"

    return check


def same_elements(first: Type, second: Type) -> Iterator[str]:
    if surely_differ(element_of(first), element_of(second)):
        yield f"needs one element type, but has {first} and {second}"


def check_cast(op: Operation) -> Iterator[str]:
    """A cast may only gain or lose knowledge of the shape."""
    source, result = stated(op.operands[0]), stated(op.results[0])
    if isinstance(source, ShapedType) and isinstance(result, ShapedType):
        yield from same_elements(source, result)
        if source.ranked and result.ranked and sizes_conflict(source.shape, result.shape):
            yield f"cannot cast {source} to {result}, as their shapes contradict each other"


def slice_counts(op: Operation, whole: ShapedType) -> Iterator[str]:
    for noun, listed in zip(("offset", "size", "stride"), slice_of(op), strict=True):
        if len(listed) != whole.rank:
            yield f"is given {counted(len(listed), noun)}, but {whole} has rank {whole.rank}"


def slice_faults(op: Operation, whole: ShapedType, part: ShapedType) -> Iterator[str]:
    yield from slice_counts(op, whole)
    yield from same_elements(whole, part)
    offsets, sizes, strides = map(as_written, slice_of(op))
    kept = kept_dimensions(sizes, part.shape)
    dropped = {size for at, size in enumerate(sizes) if at not in kept}
    if tuple(sizes[at] for at in kept) != part.shape or dropped - {1}:
        yield f"has the sizes {show_sizes(sizes)}, which do not give the shape of {part}"
    for at, (extent, offset, size, stride) in enumerate(
        zip(whole.shape, offsets, sizes, strides, strict=True)
    ):
        if extent is not None and offset is not None and size and stride is not None:
            last = max(offset, offset + (size - 1) * stride)
            if last >= extent:
                yield f"reaches position {last} in dimension {at} of {whole}, whose size there is {extent}"


def permutation_faults(order: Sequence[int], source: ShapedType, result: ShapedType) -> Iterator[str]:
    if sorted(order) != [*range(source.rank)]:
        yield f"is given {show_sizes(order)}, which is not a permutation of the dimensions of {source}"
    elif (wanted := tuple(source.shape[at] for at in order)) != result.shape:
        yield f"turns {source} into the shape {show_sizes(wanted)}, which is not that of {result}"


def _regrouping_faults(op: Operation, collapsed: ShapedType, expanded: ShapedType) -> Iterator[str]:
    groups = reassociation(op)
    yield from same_elements(collapsed, expanded)
    if len(groups) != collapsed.rank:
        yield f"has {counted(len(groups), 'group')} of dimensions, but {collapsed} has rank {collapsed.rank}"
    if groups and [at for group in groups for at in group] != [*range(expanded.rank)]:
        yield f"has to list each dimension of {expanded} once, in order"
    for group, size in zip(groups, collapsed.shape, strict=True):
        sizes = [expanded.shape[at] for at in group]
        if size != (None if None in sizes else prod(each or 0 for each in sizes)):
            yield f"joins the sizes {show_sizes(sizes)}, but {collapsed} has {show_size(size)} for them"


def check_collapse(op: Operation) -> Iterator[str]:
    return _regrouping_faults(op, ranked(op.results[0]), ranked(op.operands[0]))


def check_expansion(op: Operation) -> Iterator[str]:
    result = ranked(op.results[0])
    yield from _regrouping_faults(op, ranked(op.operands[0]), result)
    if (given := len(integers(op.attribute("static_output_shape")))) != result.rank:
        yield f"has {counted(given, 'size')} in its output_shape, but {result} has rank {result.rank}"


def check_else(op: Operation) -> Iterator[str]:
    if op.results and not any(region.blocks for region in op.regions[1:]):
        yield "has results, so it needs an 'else' region"
