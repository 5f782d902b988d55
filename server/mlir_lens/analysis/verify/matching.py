"""Compares values that are passed on with the types that their receiver wants."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.analysis.verify.faults import shown
from mlir_lens.interfaces.verification import Types
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.terms import surely_differ
from mlir_lens.text.display import counted


class Mismatch(NamedTuple):
    """With no `item`, it is the counts that differ."""

    message: str
    item: Operand | Value | None = None


def mismatch(
    given: Sequence[Operand] | Sequence[Value], wanted: Types, giver: str, receiver: str, noun: str
) -> Mismatch | None:
    """`giver` is a subject and verb, such as "'func.call' passes". `receiver` has a `noun` for each value."""
    if len(given) != len(wanted):
        return Mismatch(
            f"{giver} {counted(len(given), 'value')}, but {receiver} has {counted(len(wanted), noun)}"
        )
    for number, type_ in enumerate(wanted):
        item = given[number]
        if item.type is not type_ and surely_differ(item.type, type_):
            which = f"the {noun}" if len(wanted) == 1 else f"{noun} {number}"
            message = (
                f"{giver} {item.name or 'a value'} of type {shown(item.type)}, "
                f"but {which} of {receiver} is {shown(type_)}"
            )
            return Mismatch(message, item)
    return None
