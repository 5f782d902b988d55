"""What MLIR's parser refuses in a literal that looks well formed."""

from collections.abc import Sequence
from math import prod

from mlir_lens.ir.terms import is_abbreviated
from mlir_lens.ir.types import FloatType, IndexType, IntegerType, ShapedType, Type
from mlir_lens.syntax.lexical import ReadError, pattern
from mlir_lens.syntax.tokens import names_on, tokens_of

_ESCAPE = pattern(r'\\(?:(["\\nt]|[0-9a-fA-F]{2})|.?)')
MOST_DIGITS = 2000


def string_error(lines: Sequence[str], row: int, start: int, end: int | None) -> ReadError | None:
    """For the first string in that part of a line that is not closed, or has an unknown escape."""
    line = lines[row]
    if "\\" not in line and line.count('"') % 2 == 0:
        return None
    for token in names_on(lines, row, start, end):
        first, last = token.span.start.column, token.span.end.column
        if token.is_unclosed:
            return ReadError("this string is never closed", row, first, last)
        for escape in _ESCAPE.finditer(line, first, last) if token.kind in ("string", "symbol") else ():
            if not escape[1]:
                message = f"'{escape[0]}' is no escape; MLIR has \\n, \\t, \\\", \\\\ and two hex digits"
                return ReadError(message, row, *escape.span())
    return None


def check_range(value: int, type_: Type) -> None:
    if isinstance(type_, IndexType):
        width, sign = 64, "s"
    elif isinstance(type_, IntegerType):
        width, sign = type_.width, type_.sign
    else:
        return
    if abs(value).bit_length() < width and (value >= 0 or sign != "u"):
        return
    count = 1 << width
    lowest, highest = 0 if sign == "u" else -(count // 2), count // 2 - 1 if sign == "s" else count - 1
    if value and not lowest <= value <= highest:
        limits = f", which holds {lowest} to {highest}" if width <= 64 else ""
        raise ReadError(f"{str(value)[:40]} does not fit in {type_.text}{limits}")


def check_elements(body: str, type_: Type | None) -> None:
    """For `dense<body>`, if it is a short list of plain numbers or a single one."""
    if not isinstance(type_, ShapedType) or is_abbreviated(body) or '"' in body or "(" in body:
        return
    tokens = tokens_of(body)
    for index, token in enumerate(tokens):
        if token.kind == "number":
            _check_element("-" * (index > 0 and tokens[index - 1].text == "-") + token.text, type_.element)
    count = sum(token.kind in ("number", "word") for token in tokens)
    sizes = [size for size in type_.shape if size is not None]
    is_plain = isinstance(type_.element, IntegerType | IndexType | FloatType)
    if is_plain and body[:1] in ("[", "") and len(sizes) == type_.rank and count != prod(sizes):
        raise ReadError(f"{type_.text} has {prod(sizes)} elements, but this list has {count}")


def check_float(literal: str) -> None:
    if "." not in literal and "x" not in literal:
        raise ReadError(f"a floating-point literal needs a point, as in {literal[:40]}.0")


def integer_of(literal: str) -> int:
    if "." in literal or len(literal) > MOST_DIGITS:
        raise ReadError(f"expected an integer, not {literal[:40]}")
    return int(literal, 16 if "x" in literal else 10)


def _check_element(literal: str, element: Type) -> None:
    if isinstance(element, FloatType):
        check_float(literal)
    elif isinstance(element, IntegerType | IndexType) and len(literal) <= MOST_DIGITS:
        check_range(integer_of(literal), element)
