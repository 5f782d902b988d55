"""The memref type that a tensor gets where no buffer dictates one."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.options import Options, converted
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import MemRefType, ShapedType, TensorType


def default_space(options: Options, tensor: ShapedType, op: Operation) -> Attribute | None:
    if options.use_encoding_for_memory_space and isinstance(tensor, TensorType):
        return tensor.encoding
    if options.must_infer_memory_space:
        raise Refusal(op, f"nothing tells the memory space of {tensor.text}, and the options give no default")
    return None


def unknown_buffer_type(value: Value, options: Options) -> MemRefType:
    tensor = tensor_type(value)
    return converted(tensor, options.unknown_type_conversion, default_space(options, tensor, value.op))


def common_type(value: Value, types: Sequence[MemRefType]) -> MemRefType:
    """The type of a value that may be any of these buffers."""
    first = types[0]
    if all(other == first for other in types):
        return first
    if any(other.space != first.space for other in types):
        raise Refusal(value.op, f"the buffers that {value.name} may be are in different memory spaces")
    return layouts.fully_dynamic(tensor_type(value), first.space)
