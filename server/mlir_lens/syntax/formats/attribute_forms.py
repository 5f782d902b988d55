"""How a format spells each kind of attribute. The result is of the class that the generic form gives.

The exception is an enum that MLIR stores as a bare integer: it becomes a string, which keeps its keyword.
"""

from collections.abc import Callable

from mlir_lens.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
)
from mlir_lens.ir.definitions import AttributeKind, DeclaredAttribute
from mlir_lens.ir.types import FloatType
from mlir_lens.syntax.cursor import Cursor

_OPENERS = {"string": '"', "array": "[", "symbol": "@", "symbol-name": "@", "dialect": "#"}
_MOST_CASES_SHOWN = 12


def at_attribute(cursor: Cursor, declared: DeclaredAttribute) -> bool:
    """Whether an attribute that may be left out is there."""
    if opener := _OPENERS.get(declared.kind):
        return cursor.peek(opener) and cursor.at_attribute()
    if declared.kind != "enum":
        return cursor.at_attribute()
    if cursor.peek("#"):
        return cursor.at_attribute()
    if declared.before:
        return cursor.peek(declared.before[0])
    return cursor.peek_keyword() in declared.cases or (cursor.peek('"') and cursor.row == cursor.end_row)


def read_attribute(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
    return _READERS[declared.kind](cursor, declared)


def _any(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
    found = cursor.attribute(typed=not declared.type)
    if not declared.type or found.text in ("true", "false"):
        return found
    type_ = cursor.terms.type(declared.type)
    if isinstance(found, FloatAttr | IntegerAttr) and isinstance(type_, FloatType):
        return FloatAttr(found.literal, type_)
    return IntegerAttr(found.value, type_) if isinstance(found, IntegerAttr) else found


def _of_class(wanted: type[Attribute], what: str) -> Callable[[Cursor, DeclaredAttribute], Attribute]:
    def read(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
        if not cursor.peek(_OPENERS[declared.kind]) and not cursor.peek("#"):
            cursor.expected(what)
        found = cursor.attribute(typed=False)
        return found if isinstance(found, wanted | DialectAttr) else cursor.fail(f"expected {what}")

    return read


def _dense_array(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
    if not cursor.peek("["):
        return cursor.attribute() if cursor.peek("#") or cursor.peek("array") else cursor.expected("'['")
    element = cursor.terms.type(declared.type)

    def number() -> int | float:
        if isinstance(element, FloatType):
            found = cursor.attribute(typed=False)
            if isinstance(found, FloatAttr | IntegerAttr):
                return float(found.literal)
            cursor.fail("expected a number")
        word = cursor.accept_keyword("true", "false")
        return word == "true" if word else cursor.integer()

    return DenseArrayAttr(cursor.delimited("[]", number), element)


def _enum(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
    if cursor.peek("#"):
        return cursor.attribute(typed=False)
    cursor.expect(*declared.before)
    cases = [_enum_case(cursor, declared)]
    while declared.separator and cursor.accept(declared.separator):
        cases.append(_enum_case(cursor, declared))
    cursor.expect(*declared.after)
    body = declared.separator.join(cases)
    if not declared.qualified:
        return StringAttr(body)
    if declared.before:
        return DialectAttr(declared.qualified, body)
    dialect, _, mnemonic = declared.qualified.partition(".")
    return DialectAttr(dialect, f"{mnemonic} {body}")


def _enum_case(cursor: Cursor, declared: DeclaredAttribute) -> str:
    if cursor.peek_keyword() in declared.cases:
        return cursor.keyword()
    if cursor.peek('"'):
        text = cursor.string()
        parts = text.split(declared.separator) if declared.separator else [text]
        if all(part.strip() in declared.cases for part in parts):
            return text
    shown = ", ".join([*declared.cases][:_MOST_CASES_SHOWN])
    return cursor.expected(f"one of {shown}{', …' if len(declared.cases) > _MOST_CASES_SHOWN else ''}")


def _dialect(cursor: Cursor, declared: DeclaredAttribute) -> Attribute:
    if cursor.peek("<"):
        return DialectAttr(declared.qualified, cursor.bracketed())
    if not any(map(cursor.peek, "[(")):
        return cursor.attribute(typed=False)
    start = cursor.row, cursor.column
    cursor.bracketed()
    dialect, _, mnemonic = declared.qualified.partition(".")
    return DialectAttr(dialect, mnemonic + cursor.text_since(*start))


_READERS: dict[AttributeKind, Callable[[Cursor, DeclaredAttribute], Attribute]] = {
    "any": _any,
    "unit": _any,
    "string": _of_class(StringAttr, "a string"),
    "array": _of_class(ArrayAttr, "a list in square brackets"),
    "symbol": _of_class(SymbolRefAttr, "a name such as @f"),
    "symbol-name": lambda cursor, _: StringAttr(cursor.symbol_name()),
    "dense-array": _dense_array,
    "enum": _enum,
    "dialect": _dialect,
}
