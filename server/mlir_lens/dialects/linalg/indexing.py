"""Checks that the operands of a structured op fit the loops that index them."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from mlir_lens.dialects.common.checks import stated
from mlir_lens.ir.affine import Dim, leaves
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import DialectType, ShapedType, Sizes, Type, VectorType
from mlir_lens.text.display import counted

# A letter for the loop that indexes each dimension of each operand. A dash is not checked.
_SUBSCRIPTS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "quantized_matmul": "mk,kn,,,mn",
    "mmt4d": "mkac,nkbc,mnab",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "quantized_batch_matmul": "bmk,bkn,,,bmn",
    "batch_mmt4d": "zmkac,znkbc,zmnab",
    "conv_1d": "-,-,-",
    "conv_2d": "--,--,--",
    "conv_3d": "---,---,---",
}
_SPATIAL = str.maketrans("dhw", "---")
_ELEMENTWISE = {
    1: "abs ceil copy erf exp floor log negf reciprocal round rsqrt sqrt square tanh",
    2: "add div div_unsigned max min mul powf sub",
    3: "select",
}
_INPUT_COUNTS = {name: count for count, names in _ELEMENTWISE.items() for name in names.split()}

# The loop behind each dimension of one operand, or `None` where it is not a single loop.
_Loops = Sequence[object]


def _window_subscripts(name: str) -> str | None:
    """Convolutions and poolings spell the layouts of their image and filter in their names."""
    words = name.split("_")
    zero_points = ",," * (words[-1] == "q")
    if words[0] == "pooling":
        image = words[1].translate(_SPATIAL)
        return f"{image},{'-' * image.count('-')},{image}"
    if "conv" not in words:
        return None
    image, kernel = (word.translate(_SPATIAL) for word in words[words.index("conv") + 2 :][:2])
    output = image + "m" * ("m" in kernel) if words[0] == "depthwise" else image.replace("c", "f")
    return f"{image},{kernel}{zero_points},{output}"


def _named_subscripts(op: Operation) -> list[str] | None:
    name = op.name.partition(".")[2]
    if name in _INPUT_COUNTS:
        # An input of rank 0 stands for each element.
        whole = ascii_lowercase[: len(_shape(stated(op.operands[-1])))]
        own = [whole if _shape(stated(operand)) else "" for operand in op.operands]
        return (own + [whole] * 3)[: _INPUT_COUNTS[name] + 1]
    subscripts = _SUBSCRIPTS.get(name) or _window_subscripts(name)
    return subscripts.split(",") if subscripts else None


def _shape(type_: Type) -> Sizes:
    """A vector counts as one element."""
    if isinstance(type_, DialectType) or (isinstance(type_, ShapedType) and not type_.ranked):
        raise LookupError("the rank is not known")
    return type_.shape if isinstance(type_, ShapedType) and not isinstance(type_, VectorType) else ()


def _shape_faults(op: Operation, indexing: Sequence[_Loops]) -> Iterator[str]:
    first_seen: dict[object, str] = {}
    extents: dict[object, int] = {}
    for operand, loops in zip(op.operands, indexing, strict=True):
        type_ = stated(operand)
        shape = _shape(type_)
        if len(shape) != len(loops):
            yield f"indexes operand {operand.index} in {counted(len(loops), 'dimension')}, but it is {type_}"
        for at, (loop, size) in enumerate(zip(loops, shape, strict=True)):
            if loop is not None and size:
                here = f"dimension {at} of operand {operand.index} ({type_})"
                if extents.setdefault(loop, size) != size:
                    yield f"needs {here} to be {extents[loop]}, as is {first_seen[loop]}"
                first_seen.setdefault(loop, here)


def check_indexing(op: Operation) -> Iterator[str]:
    listed = op.attributes.get("indexing_maps")
    if listed is None:
        if subscripts := _named_subscripts(op):
            if len(subscripts) != len(op.operands):
                yield f"takes {len(subscripts)} operands, its output included, not {len(op.operands)}"
            yield from _shape_faults(op, [[None if it == "-" else it for it in own] for own in subscripts])
        return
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
    yield from _shape_faults(op, [[it if isinstance(it, Dim) else None for it in m.results] for m in maps])
