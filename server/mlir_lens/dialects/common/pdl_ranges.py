"""The range types of pdl and pdl_interp."""

from mlir_lens.dialects.common.clauses import colon_type
from mlir_lens.dialects.common.type_parameters import body_of
from mlir_lens.ir.types import DialectType, Type
from mlir_lens.syntax.formats.hooks import Slot
from mlir_lens.syntax.parser import OpParser


def range_of(type_: Type | None) -> Type | None:
    """`!pdl.range<value>` for `!pdl.value`, and for a range that range."""
    if not isinstance(type_, DialectType) or body_of(type_, "pdl.range"):
        return type_
    return DialectType("pdl.range", type_.name.removeprefix("pdl."))


def read_range_type(parser: OpParser, members: Slot, result: Slot) -> None:
    result.types = [range_of(members.types[0]) if members.types else colon_type(parser)]
