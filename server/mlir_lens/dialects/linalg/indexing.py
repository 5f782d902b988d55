"""Which loop indexes each dimension of the named ops, and the check that their operands agree on it."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from mlir_lens.dialects.common.indexing_maps import map_faults, shape_faults
from mlir_lens.interfaces.required import stated
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import DialectType, ShapedType, Sizes, Type, VectorType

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


def named_subscripts(name: str, shapes: Sequence[Sizes]) -> list[str] | None:
    if name in _INPUT_COUNTS:
        # An input of rank 0 stands for each element.
        whole = ascii_lowercase[: len(shapes[-1])]
        own = [whole if shape else "" for shape in shapes]
        return (own + [whole] * 3)[: _INPUT_COUNTS[name] + 1]
    subscripts = _SUBSCRIPTS.get(name) or _window_subscripts(name)
    return subscripts.split(",") if subscripts else None


def _shape(type_: Type) -> Sizes:
    """A vector counts as one element."""
    if isinstance(type_, DialectType) or (isinstance(type_, ShapedType) and not type_.ranked):
        raise InvalidIR("the rank is not known")
    return type_.shape if isinstance(type_, ShapedType) and not isinstance(type_, VectorType) else ()


def check_indexing(op: Operation) -> Iterator[str]:
    shapes = [_shape(stated(operand)) for operand in op.operands]
    if "indexing_maps" in op.attributes:
        yield from map_faults(op, shapes)
    elif subscripts := named_subscripts(op.name.partition(".")[2], shapes):
        if len(subscripts) != len(shapes):
            yield f"takes {len(subscripts)} operands, its output included, not {len(shapes)}"
        yield from shape_faults(op, shapes, [[None if it == "-" else it for it in own] for own in subscripts])
