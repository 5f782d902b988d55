"""Ops on structs, arrays and vectors."""

from mlir_lens.dialects.common.type_parameters import cursor_on
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.types import DialectType, Type, VectorType
from mlir_lens.syntax.cursor import Cursor
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.lexical import ReadError, pattern
from mlir_lens.syntax.parser import OpParser

_LENGTH = pattern(r"\d{1,20}\s*x")


def _read_member(body: Cursor) -> Type:
    """Within one of the dialect's types, its others go without `!llvm.`."""
    if body.at_type():
        return body.type()
    name = body.keyword()
    return DialectType(f"llvm.{name}", body.bracketed() if body.peek("<") else "")


def _member(aggregate: DialectType, index: int, outer: Cursor) -> Type | None:
    """`None` if there is no such member. Raises ReadError where the type's text does not tell."""
    body = cursor_on(outer, aggregate.body)
    if aggregate.name == "llvm.array":
        length = body.accept_match(_LENGTH, None) or body.expected("a length")
        return _read_member(body) if 0 <= index < int(length[:-1]) else None
    if aggregate.name != "llvm.struct":
        body.expected("a struct or an array")
    if body.optional_string() is not None:
        body.expect(",")
    body.accept("packed")
    members = body.delimited("()", lambda: _read_member(body))
    return members[index] if 0 <= index < len(members) else None


@directive("InsertExtractValueElementType", "llvm")
def member_type(parser: OpParser, member: Slot, container: Slot, position: Slot) -> None:
    found = container.types[0]
    for index in integers(position.attribute):
        outer = found
        try:
            found = _member(outer, index, parser) if isinstance(outer, DialectType) else None
        except ReadError:
            member.types = [None]
            return
        if found is None:
            parser.fail(f"{outer} has no member {index}")
    member.types = [found]


@directive("ShuffleType", "llvm")
def shuffled_type(_: OpParser, source: Slot, result: Slot, mask: Slot) -> None:
    vector = source.types[0]
    if isinstance(vector, VectorType):
        result.types = [VectorType([len(integers(mask.attribute))], vector.element, vector.scalable[:1])]
    else:
        result.types = [None]
