"""Signatures, returns and calls of ops with the traits FunctionOpInterface and CallOpInterface."""

from collections.abc import Mapping, Sequence

from mlir_lens.interfaces.options import Options, converted
from mlir_lens.interfaces.type_conversion import default_space
from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, TypeAttr, keyword_of
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.symbols import referent
from mlir_lens.ir.types import FunctionType, MemRefType, TensorType, Type

# The mark that a syntax leaves for the `...` in a signature.
VARIADIC = "..."


def signature_of(function: Operation) -> FunctionType:
    stated = function.attributes.get("function_type")
    if not isinstance(stated, TypeAttr) or not isinstance(stated.value, FunctionType):
        raise InvalidIR("the function has no signature")
    return stated.value


def has_tensor_signature(function: Operation) -> bool:
    signature = signature_of(function)
    return any(type_.is_tensor for type_ in signature.inputs + signature.results)


def _attributes_at(function: Operation, name: str, number: int) -> Mapping[str, Attribute]:
    listed = function.attributes.get(name)
    entry = listed.items[number] if isinstance(listed, ArrayAttr) and number < len(listed.items) else None
    return entry.entries if isinstance(entry, DictionaryAttr) else {}


def argument_attributes(function: Operation, number: int) -> Mapping[str, Attribute]:
    return _attributes_at(function, "arg_attrs", number)


def result_attributes(function: Operation, number: int) -> Mapping[str, Attribute]:
    return _attributes_at(function, "res_attrs", number)


def signature_attributes(
    function: Operation,
    signature: FunctionType,
    arguments: Sequence[Mapping[str, Attribute]] | None = None,
    results: Sequence[Mapping[str, Attribute]] | None = None,
) -> dict[str, Attribute | None]:
    """The changes that give a function this type, and these attributes on its arguments and results."""
    changes: dict[str, Attribute | None] = {"function_type": TypeAttr(signature)}
    for name, listed in (("arg_attrs", arguments), ("res_attrs", results)):
        if listed is not None:
            changes[name] = ArrayAttr([*map(DictionaryAttr, listed)]) if any(listed) else None
    return {name: value for name, value in changes.items() if value != function.attributes.get(name)}


def returns_of(function: Operation) -> list[Operation]:
    ends = [block.terminator for region in function.regions for block in region.blocks]
    return [op for op in ends if op and op.has("ReturnLike")]


def called_function(call: Operation) -> Operation | None:
    target = referent(call, "callee")
    return target if target and target.has("FunctionOpInterface") else None


def boundary_type(
    function: Operation, type_: Type, options: Options, argument: int | None = None
) -> MemRefType | None:
    """What a tensor in the function's signature becomes, before any result layout is inferred."""
    if not isinstance(type_, TensorType):
        return None
    space = None if options.must_infer_memory_space else default_space(options, type_, function)
    stated = (
        None
        if argument is None
        else argument_attributes(function, argument).get("bufferization.buffer_layout")
    )
    if stated:
        return layouts.shaped_like(type_, stated, space)
    return converted(type_, options.function_boundary_type_conversion, space)


def has_body(function: Operation) -> bool:
    return bool(function.regions and function.regions[0].blocks)


def is_parameter(value: Value) -> bool:
    return value.is_argument and value.op.has("FunctionOpInterface") and value in value.block.region.arguments


def is_public(function: Operation) -> bool:
    return keyword_of(function.attributes.get("sym_visibility")) in (None, "public")


def is_variadic(function: Operation) -> bool:
    """Whether calls may pass more arguments than the signature lists."""
    return VARIADIC in function.attributes
