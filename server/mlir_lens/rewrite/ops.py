"""Builds the ops that several passes need. Each function gives the new op's result, if it has one."""

from collections.abc import Mapping, Sequence
from typing import Literal

from mlir_lens.ir import layouts
from mlir_lens.ir.attributes import (
    DYNAMIC,
    UNIT,
    Attribute,
    DenseArrayAttr,
    IntegerAttr,
    StringAttr,
    TypeAttr,
)
from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.ir.types import (
    I1,
    INDEX,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    MemRefType,
    ShapedType,
    Type,
)
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter

CopyOp = Literal["memref.copy", "linalg.copy"]
# An offset, size or stride.
Index = int | Value
# The offsets, the sizes and the strides.
SliceBounds = Sequence[Sequence[Index]]

_LINALG_ELEMENTS = (IntegerType, IndexType, FloatType, ComplexType)


def shaped_type_of(value: Value) -> ShapedType:
    type_ = type_of(value)
    if not isinstance(type_, ShapedType):
        raise Declined(f"{value.name} is not a tensor or a memref.")
    return type_


def constant(builder: Builder, value: Attribute, name: str) -> Value:
    assert value.type
    return builder.value("arith.constant", (), value.type, {"value": value}, name=name)


def index(builder: Builder, item: Index) -> Value:
    if isinstance(item, Value):
        return item
    return constant(builder, IntegerAttr(item, INDEX), f"c{item}".replace("-", "_"))


def compare(builder: Builder, predicate: str, left: Value, right: Value, name: str) -> Value:
    return builder.value("arith.cmpi", [left, right], I1, {"predicate": StringAttr(predicate)}, name=name)


def dim(builder: Builder, shaped: Value, dimension: Index, name: str = "") -> Value:
    op_name = "tensor.dim" if shaped.is_tensor else "memref.dim"
    name = name or derived(shaped, f"dim{dimension}" if isinstance(dimension, int) else "dim")
    return builder.value(op_name, [shaped, index(builder, dimension)], INDEX, name=name)


def cast(builder: Builder, shaped: Value, type_: Type, name: str = "") -> Value:
    """Makes no op if the value has that type."""
    if shaped.type == type_:
        return shaped
    op_name = "tensor.cast" if shaped.is_tensor else "memref.cast"
    return builder.value(op_name, [shaped], type_, name=name or derived(shaped, "cast"))


def empty(builder: Builder, type_: Type, dynamic_sizes: Sequence[Value], name: str) -> Value:
    return builder.value("tensor.empty", dynamic_sizes, type_, name=name)


def alloc(
    builder: Builder,
    type_: Type,
    dynamic_sizes: Sequence[Value],
    name: str,
    attributes: Mapping[str, Attribute] = {},
) -> Value:
    return builder.value("memref.alloc", {"dynamicSizes": dynamic_sizes}, type_, attributes, name=name)


def dealloc(builder: Builder, buffer: Value) -> Operation:
    return builder.create("memref.dealloc", [buffer])


def copy(builder: Builder, source: Value, target: Value, copy_op: CopyOp = "memref.copy") -> Operation:
    """`memref.copy` stands in where `linalg.copy` cannot take the buffers."""
    types = [*map(shaped_type_of, (source, target))]
    if copy_op == "linalg.copy" and all(
        it.ranked and isinstance(it.element, _LINALG_ELEMENTS) for it in types
    ):
        return builder.create(copy_op, {"inputs": [source], "outputs": [target]})
    return builder.create("memref.copy", [source, target])


def fill(builder: Builder, scalar: Value, destination: Value, name: str = "") -> Value:
    """For a memref, gives that memref."""
    results = [type_of(destination)] if destination.is_tensor else []
    op = builder.create("linalg.fill", {"inputs": [scalar], "outputs": [destination]}, results, name=name)
    return op.results[0] if results else destination


def materialize(builder: Builder, source: Value, destination: Value, name: str) -> Value:
    """For a destination that is a tensor."""
    op_name = "bufferization.materialize_in_destination"
    return builder.value(op_name, [source, destination], type_of(destination), name=name)


def tensor_copy(builder: Builder, tensor: Value, name: str) -> Value:
    """A tensor that gets a buffer of its own."""
    return builder.value("bufferization.alloc_tensor", {"copy": [tensor]}, type_of(tensor), name=name)


def to_tensor(builder: Builder, buffer: Value, type_: Type, name: str, flags: Sequence[str] = ()) -> Value:
    return builder.value("bufferization.to_tensor", [buffer], type_, dict.fromkeys(flags, UNIT), name=name)


def split_indices(items: Sequence[Index]) -> tuple[list[Value], DenseArrayAttr]:
    """The operands, and the attribute that says where they stand among the numbers."""
    numbers = DenseArrayAttr([item if isinstance(item, int) else DYNAMIC for item in items])
    return [item for item in items if isinstance(item, Value)], numbers


def slice_parts(place: SliceBounds) -> tuple[dict[str, Sequence[Value]], dict[str, Attribute]]:
    """The operands and attributes of an op that is written with `[offsets] [sizes] [strides]`."""
    parts = dict(zip(("offsets", "sizes", "strides"), map(split_indices, place), strict=True))
    operands: dict[str, Sequence[Value]] = {name: values for name, (values, _) in parts.items()}
    return operands, {f"static_{name}": numbers for name, (_, numbers) in parts.items()}


def take_slice(builder: Builder, whole: Value, place: SliceBounds, like: ShapedType, name: str) -> Value:
    """A `tensor.extract_slice` of the type `like`, or a `memref.subview` of that shape."""
    operands, attributes = slice_parts(place)
    op_name, type_ = "tensor.extract_slice", like
    if isinstance(whole.type, MemRefType):
        known = [[item if isinstance(item, int) else None for item in part] for part in place]
        view = layouts.subview(whole.type, like, *known)
        if view is None:
            raise Declined(f"{whole.name} has no strided layout, so it has no subview.")
        op_name, type_ = "memref.subview", view
    return builder.value(op_name, {"source": [whole], **operands}, type_, attributes, name=name)


def choice(builder: Builder, condition: Value, results: Sequence[Type] = (), name: str = "") -> Operation:
    """An `scf.if` with empty branches. It has an `else` if it has results."""
    regions = [builder.region() for _ in range(2 if results else 1)]
    return builder.create("scf.if", [condition], results, name=name, regions=regions)


def also_yield(
    rewriter: Rewriter, block: Block, values: Sequence[Value], terminator: str = "scf.yield"
) -> None:
    """Writes the terminator if the block leaves it out. For one whose last operands are those yielded."""
    if end := block.terminator:
        rewriter.update(end, operands=[*(use.value for use in end.operands if use.value), *values])
    else:
        rewriter.at_end(block).create(terminator, values)


def global_buffer(
    builder: Builder,
    name: str,
    type_: Type,
    contents: Attribute,
    visibility: str = "private",
    is_constant: bool = True,
    attributes: Mapping[str, Attribute] = {},
) -> Operation:
    own = {"sym_name": StringAttr(name), "sym_visibility": StringAttr(visibility), "type": TypeAttr(type_)}
    flags = {"constant": UNIT} if is_constant else {}
    return builder.create(
        "memref.global", attributes={**own, "initial_value": contents, **flags, **attributes}
    )
