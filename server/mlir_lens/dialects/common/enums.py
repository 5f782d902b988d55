"""Enums, which the generic form may give as bare integers."""

from mlir_lens.ir.attributes import IntegerAttr, keyword_of
from mlir_lens.ir.nodes import Operation


def enum_case(op: Operation, name: str) -> str | None:
    """The keyword of the case that the attribute `name` holds, however it is written."""
    stated = op.attributes.get(name)
    if not isinstance(stated, IntegerAttr):
        return keyword_of(stated)
    declared = op.parsed.definition.attributes if op.parsed.definition else ()
    cases = next((attribute.cases for attribute in declared if attribute.name == name), {})
    return next((keyword for keyword, number in cases.items() if number == stated.value), None)
