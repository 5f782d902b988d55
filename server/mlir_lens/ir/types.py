"""The builtin types, and a stand-in for the types of other dialects. A dynamic size is `None`."""

import re
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, ClassVar

from mlir_lens.ir.terms import Term, joined, surely_differ

if TYPE_CHECKING:
    from mlir_lens.ir.attributes import Attribute

Size = int | None
Sizes = tuple[Size, ...]

_SIZED_SCALAR = re.compile(r"(?<![\w.])(?:\d+x)*(?:[su]?i|b?f)\d+\b")


def show_size(size: Size) -> str:
    return "?" if size is None else str(size)


class Type(Term):
    __slots__ = ()
    is_tensor: ClassVar[bool] = False

    @property
    def bits(self) -> int | None:
        """The width of one such value, where the type alone tells."""
        return None


class IntegerType(Type):
    """`sign` is "", "s" or "u"."""

    __slots__ = ("sign", "width")

    def __init__(self, width: int, sign: str = "") -> None:
        super().__init__(f"{sign}i{width}")
        self.width = width
        self.sign = sign

    @property
    def bits(self) -> int:
        return self.width


class FloatType(Type):
    __slots__ = ("width",)

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.width = width

    @property
    def bits(self) -> int:
        return self.width


class IndexType(Type):
    __slots__ = ()

    @property
    def bits(self) -> int:
        return 64


class ComplexType(Type):
    __slots__ = ("element",)

    def __init__(self, element: Type) -> None:
        super().__init__(f"complex<{element.text}>", [element])
        self.element = element

    @property
    def bits(self) -> int | None:
        return self.element.bits and 2 * self.element.bits


class TupleType(Type):
    __slots__ = ("members",)

    def __init__(self, members: Sequence[Type]) -> None:
        super().__init__(f"tuple<{joined(members)}>", members)
        self.members = tuple(members)


def show_results(types: Sequence[Type]) -> str:
    """A list of types as it stands after `->`."""
    bare = len(types) == 1 and not isinstance(types[0], FunctionType)
    return types[0].text if bare else f"({joined(types)})"


class FunctionType(Type):
    __slots__ = ("inputs", "results")

    def __init__(self, inputs: Sequence[Type], results: Sequence[Type]) -> None:
        super().__init__(f"({joined(inputs)}) -> {show_results(results)}", [*inputs, *results])
        self.inputs = tuple(inputs)
        self.results = tuple(results)


class DialectType(Type):
    """`!name<body>`, with the body unread. An alias that is not defined is one too."""

    __slots__ = ("body", "name")

    def __init__(self, name: str, body: str = "") -> None:
        super().__init__(f"!{name}<{body}>" if body else f"!{name}", exact=False)
        self.name = name
        self.body = body

    def contradicts(self, other: "DialectType") -> bool:
        # Without a dot, it is an alias that is not defined or a type in the opaque form.
        if "." not in self.name or "." not in other.name:
            return False
        if self.name != other.name:
            return True
        if self.body.isdecimal() and other.body.isdecimal():
            return self.body.lstrip("0") != other.body.lstrip("0")
        # Bodies may leave out defaults, or name a struct that is spelled out elsewhere.
        mine, theirs = (sorted(_SIZED_SCALAR.findall(it.body.replace(" ", ""))) for it in (self, other))
        return len(mine) == len(theirs) and mine != theirs and 'struct<"' not in self.text + other.text


class ShapedType(Type):
    """`shape` is empty where `ranked` is false."""

    __slots__ = ("element", "ranked", "shape")

    def __init__(
        self, text: str, shape: Sequence[Size] | None, element: Type, parts: Sequence[Term | None] = ()
    ) -> None:
        super().__init__(text, [element, *parts])
        self.ranked = shape is not None
        self.shape: Sizes = tuple(shape or ())
        self.element = element

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return self.ranked and None not in self.shape

    @property
    def element_count(self) -> int | None:
        return prod(size or 0 for size in self.shape) if self.is_static else None

    def contradicts(self, other: "ShapedType") -> bool:
        return (self.ranked, self.shape) != (other.ranked, other.shape) or surely_differ(
            self.element, other.element
        )

    def with_element(self, element: Type) -> "ShapedType":
        raise NotImplementedError


def _show_shape(shape: Sequence[Size] | None) -> str:
    return "*x" if shape is None else "".join([f"{show_size(size)}x" for size in shape])


class VectorType(ShapedType):
    __slots__ = ("scalable",)

    def __init__(self, shape: Sequence[Size], element: Type, scalable: Sequence[bool] = ()) -> None:
        self.scalable = tuple(scalable) or (False,) * len(shape)
        sizes = [f"[{n}]x" if scales else f"{n}x" for n, scales in zip(shape, self.scalable, strict=True)]
        super().__init__(f"vector<{''.join(sizes)}{element.text}>", shape, element)

    @property
    def bits(self) -> int | None:
        if any(self.scalable) or self.element.bits is None:
            return None
        return self.element.bits * (self.element_count or 0)

    def with_element(self, element: Type) -> "VectorType":
        return VectorType(self.shape, element, self.scalable)


class TensorType(ShapedType):
    __slots__ = ("encoding",)
    is_tensor = True

    def __init__(
        self, shape: Sequence[Size] | None, element: Type, encoding: "Attribute | None" = None
    ) -> None:
        suffix = f", {encoding.text}" if encoding else ""
        super().__init__(f"tensor<{_show_shape(shape)}{element.text}{suffix}>", shape, element, [encoding])
        self.encoding = encoding

    def with_element(self, element: Type) -> "TensorType":
        return TensorType(self.shape if self.ranked else None, element, self.encoding)


class MemRefType(ShapedType):
    """No `layout` means the identity, and no `space` the default memory space."""

    __slots__ = ("layout", "space")

    def __init__(
        self,
        shape: Sequence[Size] | None,
        element: Type,
        layout: "Attribute | None" = None,
        space: "Attribute | None" = None,
    ) -> None:
        self.layout = None if layout is None or layout.is_default else layout
        self.space = None if space is None or space.is_default else space
        suffix = "".join([f", {part.short_text}" for part in (self.layout, self.space) if part])
        text = f"memref<{_show_shape(shape)}{element.text}{suffix}>"
        super().__init__(text, shape, element, [self.layout, self.space])

    def with_element(self, element: Type) -> "MemRefType":
        return MemRefType(self.shape if self.ranked else None, element, self.layout, self.space)


INDEX = IndexType("index")
NONE = Type("none")
I1 = IntegerType(1)
I32 = IntegerType(32)
I64 = IntegerType(64)

_FLOAT_WIDTHS = {
    4: "f4E2M1FN",
    6: "f6E2M3FN f6E3M2FN",
    8: "f8E5M2 f8E4M3 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ f8E4M3B11FNUZ f8E3M4 f8E8M0FNU f8E5M3FNU",
    16: "f16 bf16",
    19: "tf32",
    32: "f32",
    64: "f64",
    80: "f80",
    128: "f128",
}
KEYWORD_TYPES: dict[str, Type] = {
    "index": INDEX,
    "none": NONE,
    "token": Type("token"),
    **{name: FloatType(name, width) for width, names in _FLOAT_WIDTHS.items() for name in names.split()},
}
F64 = KEYWORD_TYPES["f64"]


def element_of(type_: Type) -> Type:
    """The element type of a shaped type, and any other type itself."""
    return type_.element if isinstance(type_, ShapedType) else type_


def fits_in_memref(element: Type) -> bool:
    """Of MLIR's dialect types only `!ptr.ptr` does. Of others' we cannot tell."""
    return not isinstance(element, DialectType) or element.name == "ptr.ptr"
