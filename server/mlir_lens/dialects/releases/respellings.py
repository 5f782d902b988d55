"""Old spellings of ops that MLIR 22 still has, under another name or with another syntax."""

from typing import NamedTuple

from mlir_lens.dialects.common.clauses import read_flag, read_memref_type
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import DYNAMIC, AffineMapAttr, ArrayAttr, DenseArrayAttr, DialectAttr, keyword_of
from mlir_lens.ir.types import MemRefType, ShapedType, TensorType
from mlir_lens.syntax.parser import OpParser, SyntaxFunction


class Respelling(NamedTuple):
    """Without `read`, the syntax is that of today's op."""

    name: str
    last_release: int
    read: SyntaxFunction | None = None


def _tensor_for(memref: ShapedType) -> TensorType:
    return TensorType(memref.shape if memref.ranked else None, memref.element)


def _read_flags_and_memref(parser: OpParser, *flags: str) -> MemRefType:
    for flag in flags:
        read_flag(parser, flag, flag)
    parser.attr_dict()
    parser.expect(":")
    return read_memref_type(parser)


def _read_to_tensor(parser: OpParser) -> None:
    buffer, memref = parser.use(), _read_flags_and_memref(parser, "restrict", "writable")
    parser.operand("buffer", buffer, memref)
    parser.results = [_tensor_for(memref)]


def _read_to_memref(parser: OpParser) -> None:
    tensor, memref = parser.use(), _read_flags_and_memref(parser, "read_only")
    parser.operand("tensor", tensor, _tensor_for(memref))
    parser.results = [memref]


def _read_expansion(parser: OpParser) -> None:
    """With no `output_shape`."""
    source = parser.use()
    parser.attributes["reassociation"] = parser.attribute() if parser.peek("[") else parser.expected("'['")
    parser.attr_dict()
    parser.expect(":")
    parser.operand("src", source, parser.type())
    parser.expect("into")
    result = parser.type_of(ShapedType, "a shaped type")
    sizes = [DYNAMIC if size is None else size for size in result.shape]
    parser.attributes["static_output_shape"] = DenseArrayAttr(sizes)
    parser.results = [result]


def _read_named_linalg(parser: OpParser) -> None:
    # The catalog imports this module, and loads a dialect only when it is used.
    from mlir_lens.dialects.linalg.named import read_named

    read_named(parser)


def _transposed_matmul(name: str, *indices: str) -> list[Respelling]:
    """`indices` has the dimensions that index each operand, as digits."""
    loops = len(set("".join(indices)))
    maps = [AffineMapAttr(loops, 0, [Dim(int(digit)) for digit in digits]) for digits in indices]

    def read(parser: OpParser) -> None:
        _read_named_linalg(parser)
        parser.attributes["indexing_maps"] = ArrayAttr(maps)

    return [Respelling(name, 21, read)]


def _elementwise(default_kind: str) -> list[Respelling]:
    def read(parser: OpParser) -> None:
        _read_named_linalg(parser)
        kind = keyword_of(parser.attributes.get("fun")) or default_kind
        parser.attributes["kind"] = DialectAttr("linalg.elementwise_kind", kind)

    return [Respelling("linalg.elementwise", 20, read)]


# By the name that is written, newest first.
RESPELLINGS: dict[str, list[Respelling]] = {
    "bufferization.to_memref": [
        Respelling("bufferization.to_buffer", 20),
        Respelling("bufferization.to_buffer", 19, _read_to_memref),
    ],
    "bufferization.to_tensor": [Respelling("bufferization.to_tensor", 19, _read_to_tensor)],
    "linalg.batch_matmul_transpose_a": _transposed_matmul("linalg.batch_matmul", "031", "032", "012"),
    "linalg.batch_matmul_transpose_b": _transposed_matmul("linalg.batch_matmul", "013", "023", "012"),
    "linalg.elemwise_binary": _elementwise("add"),
    "linalg.elemwise_unary": _elementwise("exp"),
    "linalg.matmul_transpose_a": _transposed_matmul("linalg.matmul", "20", "21", "01"),
    "linalg.matmul_transpose_b": _transposed_matmul("linalg.matmul", "02", "12", "01"),
    "llvm.intr.experimental.stepvector": [Respelling("llvm.intr.stepvector", 19)],
    "memref.expand_shape": [Respelling("memref.expand_shape", 18, _read_expansion)],
    "tensor.expand_shape": [Respelling("tensor.expand_shape", 18, _read_expansion)],
    "tensor.pack": [Respelling("linalg.pack", 20)],
    "tensor.unpack": [Respelling("linalg.unpack", 20)],
    "tosa.int_div": [Respelling("tosa.intdiv", 20)],
    "tosa.reduce_prod": [Respelling("tosa.reduce_product", 20)],
    "tosa.variable.read": [Respelling("tosa.variable_read", 20)],
    "tosa.variable.write": [Respelling("tosa.variable_write", 20)],
    "vector.warp_execute_on_lane_0": [Respelling("gpu.warp_execute_on_lane_0", 19)],
}
