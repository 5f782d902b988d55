"""The builtin attributes, and a stand-in for the attributes of other dialects."""

import re
from collections.abc import Mapping, Sequence

from mlir_lens.ir import affine
from mlir_lens.ir.affine import AffineExpr, Dim
from mlir_lens.ir.terms import Term
from mlir_lens.ir.types import F64, I1, I64, Size, Sizes, Type, show_size

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")


def quoted(value: str) -> str:
    def escape(match: re.Match[str]) -> str:
        raw = match[0].encode("utf-8", "replace")
        return "\\\\" if raw == b"\\" else "".join(f"\\{byte:02X}" for byte in raw)

    return f'"{_NEEDS_ESCAPE.sub(escape, value)}"'


def show_name(name: str) -> str:
    """A symbol's or a dictionary key's name, quoted only where it has to be."""
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


class Attribute(Term):
    __slots__ = ()

    @property
    def type(self) -> Type | None:
        return None

    @property
    def short_text(self) -> str:
        """The spelling in arrays and memref types, where a default type is left out."""
        return self.text

    @property
    def is_default(self) -> bool:
        """Whether a memref type drops this as its layout or memory space."""
        return False


class TypedAttr(Attribute):
    """An attribute that can be followed by `: type`."""

    __slots__ = ("_type", "literal")

    def __init__(self, literal: str, type_: Type | None, exact: bool = True) -> None:
        super().__init__(f"{literal} : {type_.text}" if type_ else literal, [type_], exact)
        self.literal = literal
        self._type = type_

    @property
    def type(self) -> Type | None:
        return self._type

    @property
    def short_text(self) -> str:
        return self.literal if self._type in (I64, F64) else self.text


class IntegerAttr(TypedAttr):
    __slots__ = ("value",)

    def __init__(self, value: int, type_: Type = I64) -> None:
        super().__init__(str(value), type_)
        self.value = value
        if type_ == I1:
            self.text = self.literal = "true" if value else "false"

    @property
    def is_default(self) -> bool:
        return self.value == 0


class FloatAttr(TypedAttr):
    """Keeps the literal as written."""

    __slots__ = ()

    def __init__(self, literal: str, type_: Type = F64) -> None:
        super().__init__(literal, type_, exact=False)


class StringAttr(TypedAttr):
    __slots__ = ("value",)

    def __init__(self, value: str, type_: Type | None = None) -> None:
        super().__init__(quoted(value), type_)
        self.value = value


class ElementsAttr(TypedAttr):
    """`dense<…>`, `dense_resource<…>` or `sparse<…>`. A long `body` is cut short."""

    __slots__ = ("body", "keyword")

    def __init__(self, keyword: str, body: str, type_: Type | None) -> None:
        super().__init__(f"{keyword}<{body}>", type_, exact=False)
        self.keyword = keyword
        self.body = body


class DialectAttr(TypedAttr):
    """`#name<body>`, with the body unread. An alias that is not defined is one too."""

    __slots__ = ("body", "name")

    def __init__(self, name: str, body: str = "", type_: Type | None = None) -> None:
        super().__init__(f"#{name}<{body}>" if body else f"#{name}", type_, exact=False)
        self.name = name
        self.body = body


class TypeAttr(Attribute):
    __slots__ = ("value",)

    def __init__(self, value: Type) -> None:
        super().__init__(value.text, [value])
        self.value = value


class SymbolRefAttr(Attribute):
    """`@outer::@inner` has the path `("outer", "inner")`."""

    __slots__ = ("path",)

    def __init__(self, path: Sequence[str]) -> None:
        super().__init__("::".join([f"@{show_name(name)}" for name in path]))
        self.path = tuple(path)


class ArrayAttr(Attribute):
    __slots__ = ("items",)

    def __init__(self, items: Sequence[Attribute]) -> None:
        super().__init__(f"[{', '.join([item.short_text for item in items])}]", items)
        self.items = tuple(items)


# How a dense array marks a size that an operand supplies.
DYNAMIC = -(2**63)


class DenseArrayAttr(Attribute):
    __slots__ = ("element", "values")

    def __init__(self, values: Sequence[int | float], element: Type = I64) -> None:
        listed = ", ".join([str(bool(v)).lower() if element == I1 else str(v) for v in values])
        super().__init__(f"array<{element.text}: {listed}>" if values else f"array<{element.text}>")
        self.values = tuple(values)
        self.element = element


def show_entries(entries: Mapping[str, Attribute]) -> str:
    shown = [show_name(key) + ("" if value == UNIT else f" = {value.text}") for key, value in entries.items()]
    return f"{{{', '.join(shown)}}}"


class DictionaryAttr(Attribute):
    __slots__ = ("entries",)

    def __init__(self, entries: Mapping[str, Attribute]) -> None:
        self.entries = dict(sorted(entries.items(), key=lambda entry: entry[0]))
        super().__init__(show_entries(self.entries), entries.values())


def _show_inputs(dims: int, symbols: int) -> str:
    text = f"({', '.join([f'd{i}' for i in range(dims)])})"
    return f"{text}[{', '.join([f's{i}' for i in range(symbols)])}]" if symbols else text


class AffineMapAttr(Attribute):
    __slots__ = ("dims", "results", "symbols")

    def __init__(self, dims: int, symbols: int, results: Sequence[AffineExpr]) -> None:
        text = f"affine_map<{_show_inputs(dims, symbols)} -> ({', '.join(map(affine.show, results))})>"
        # MLIR simplifies compound expressions further than we do.
        super().__init__(text, exact=not any(isinstance(result, affine.Binary) for result in results))
        self.dims = dims
        self.symbols = symbols
        self.results = tuple(results)

    @property
    def is_identity(self) -> bool:
        return self.results == tuple(map(Dim, range(self.dims)))

    @property
    def is_default(self) -> bool:
        """With a symbol it makes another type than no layout does, although MLIR prints the two alike."""
        return self.is_identity and not self.symbols


class IntegerSetAttr(Attribute):
    """Each constraint is an expression and whether it equals 0 (else it is at least 0)."""

    __slots__ = ("constraints", "dims", "symbols")

    def __init__(self, dims: int, symbols: int, constraints: Sequence[tuple[AffineExpr, bool]]) -> None:
        shown = [f"{affine.show(expr)} {'==' if equal else '>='} 0" for expr, equal in constraints]
        super().__init__(f"affine_set<{_show_inputs(dims, symbols)} : ({', '.join(shown)})>", exact=False)
        self.dims = dims
        self.symbols = symbols
        self.constraints = tuple(constraints)


class StridedLayout(Attribute):
    __slots__ = ("offset", "strides")

    def __init__(self, strides: Sequence[Size], offset: Size) -> None:
        suffix = "" if offset == 0 else f", offset: {show_size(offset)}"
        super().__init__(f"strided<[{', '.join(map(show_size, strides))}]{suffix}>")
        self.strides: Sizes = tuple(strides)
        self.offset = offset


UNIT = Attribute("unit")


def integers(attribute: Attribute | None) -> list[int]:
    """The numbers in a dense array or an array of integers."""
    if isinstance(attribute, DenseArrayAttr):
        return [int(value) for value in attribute.values]
    if isinstance(attribute, ArrayAttr):
        return [item.value for item in attribute.items if isinstance(item, IntegerAttr)]
    return []


def is_true(attribute: Attribute | None) -> bool:
    """Whether a flag is set, as a unit attribute or a boolean."""
    return attribute is not None and attribute.text in ("unit", "true")


def keyword_of(attribute: Attribute | None) -> str | None:
    """The case that an enum attribute names, whether in custom syntax or as `#dialect.enum<case>`."""
    if isinstance(attribute, StringAttr):
        return attribute.value
    return attribute.body.split()[-1] if isinstance(attribute, DialectAttr) and attribute.body else None
