"""Checks that operands fit the loops that index them."""

from collections.abc import Iterator, Sequence

from mlir_lens.interfaces.required import stated
from mlir_lens.ir.affine import Dim, leaves
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, keyword_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import Sizes
from mlir_lens.text.display import counted

# The loop behind each dimension of one operand, or `None` where it is not a single loop.
_Loops = Sequence[object]
# MLIR 15 and earlier also have "window".
_ITERATOR_TYPES = ("parallel", "reduction", "window")


def shape_faults(op: Operation, shapes: Sequence[Sizes], indexing: Sequence[_Loops]) -> Iterator[str]:
    first_seen: dict[object, str] = {}
    extents: dict[object, int] = {}
    for operand, shape, loops in zip(op.operands, shapes, indexing, strict=True):
        type_ = stated(operand)
        if len(shape) != len(loops):
            yield f"indexes operand {operand.index} in {counted(len(loops), 'dimension')}, but it is {type_}"
        for at, (loop, size) in enumerate(zip(loops, shape, strict=True)):
            if loop is not None and size:
                here = f"dimension {at} of operand {operand.index} ({type_})"
                if extents.setdefault(loop, size) != size:
                    yield f"needs {here} to be {extents[loop]}, as is {first_seen[loop]}"
                first_seen.setdefault(loop, here)


def check_loop_attributes(op: Operation) -> Iterator[str]:
    """For an op that has to spell out its loops."""
    for name in ("indexing_maps", "iterator_types"):
        if name not in op.attributes:
            yield f"needs the attribute '{name}'"
    iterators = op.attribute("iterator_types")
    for kind in map(keyword_of, iterators.items if isinstance(iterators, ArrayAttr) else ()):
        if kind and kind not in _ITERATOR_TYPES:
            yield f'has the iterator type "{kind[:40]}", but each is "parallel" or "reduction"'


def map_faults(op: Operation, shapes: Sequence[Sizes]) -> Iterator[str]:
    """For an op with the attribute `indexing_maps`."""
    listed = op.attribute("indexing_maps")
    maps = (
        [it for it in listed.items if isinstance(it, AffineMapAttr)] if isinstance(listed, ArrayAttr) else []
    )
    if not isinstance(listed, ArrayAttr) or len(maps) != len(listed.items):
        return
    if len(maps) != len(op.operands):
        yield f"has {counted(len(op.operands), 'operand')}, but {counted(len(maps), 'indexing map')}"
    iterators = op.attributes.get("iterator_types")
    loops = len(iterators.items) if isinstance(iterators, ArrayAttr) else maps[0].dims
    for number, map_ in enumerate(maps):
        if map_.dims != loops:
            yield f"has {counted(loops, 'loop')}, but indexing map {number} is over {map_.dims}"
    used = {leaf for map_ in maps for result in map_.results for leaf in leaves(result)}
    for unused in (loop for loop in range(loops if iterators else 0) if Dim(loop) not in used):
        yield f"cannot tell how often loop d{unused} runs, as no indexing map uses it"
    yield from shape_faults(
        op, shapes, [[it if isinstance(it, Dim) else None for it in m.results] for m in maps]
    )
