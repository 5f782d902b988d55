"""What every valid op has. Each raises InvalidIR where it is lacking, and the op then counts as unknown."""

from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.types import ShapedType, TensorType, Type


def value_of(operand: Operand) -> Value:
    if operand.value is None:
        raise InvalidIR("not defined")
    return operand.value


def tensor_type(item: Value | Operand) -> TensorType:
    if not isinstance(item.type, TensorType):
        raise InvalidIR("not a tensor")
    return item.type


def stated(item: Operand | Value) -> Type:
    """The type that the op's own text gives to an operand or a result."""
    type_ = item.stated_type if isinstance(item, Operand) else item.op.parsed.result_types[item.index]
    if type_ is None:
        raise InvalidIR("the op states no type")
    return type_


def ranked(item: Operand | Value) -> ShapedType:
    type_ = stated(item)
    if not isinstance(type_, ShapedType) or not type_.ranked:
        raise InvalidIR("the type has no rank")
    return type_
