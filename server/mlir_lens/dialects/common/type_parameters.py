"""Looks into a dialect's type, for ops whose result types follow from it. `None` means unknown."""

from mlir_lens.ir.types import DialectType, Type
from mlir_lens.syntax.cursor import Cursor
from mlir_lens.syntax.formats.hooks import infers_types
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.lexical import ReadError, pattern


def body_of(type_: Type | None, *names: str) -> str | None:
    """What stands between the angle brackets, if the type goes by one of these names."""
    return type_.body if isinstance(type_, DialectType) and type_.name in names else None


def cursor_on(outer: Cursor, text: str) -> Cursor:
    cursor = Cursor([text], 0, 0, 1, outer.terms)
    cursor.move_past(0, 0)
    return cursor


def inner_type(outer: Cursor, type_: Type | None, name: str, after: str = "") -> Type | None:
    """`T` of `!name<T, …>`. `after` is a pattern for what comes before `T`."""
    body = body_of(type_, name)
    start = None if body is None else pattern(after).match(body)
    if start is None:
        return None
    try:
        return cursor_on(outer, start.string[start.end() :]).type()
    except ReadError:
        return None


def unwraps(*op_names: str, operand: str, name: str, after: str = "", into: tuple[str, ...] = ()) -> None:
    """Give the result of these ops, and the operands `into`, the type inside that of `operand`."""

    @infers_types(*op_names)
    def infer(op: Reading) -> None:
        inner = inner_type(op.parser, op.type_of(operand), name, after)
        for target in ("result", *into):
            op.infer(target, inner)
