"""Drops results of a function and adds arguments: in its header, its returns and its calls."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from mlir_lens.interfaces.functions import (
    argument_attributes,
    result_attributes,
    returns_of,
    signature_attributes,
    signature_of,
)
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FunctionType
from mlir_lens.rewrite.names import stem_of
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.rewriter import Rewriter


class Parameter(NamedTuple):
    value: Value
    attributes: Mapping[str, Attribute]


def change_function(
    rewriter: Rewriter, function: Operation, dropped: Collection[int], added: Sequence[Parameter] = ()
) -> None:
    """Casts that only served a dropped result go too."""
    old, entry = signature_of(function), function.regions[0].blocks[0]
    kept = [number for number in range(len(old.results)) if number not in dropped]
    for end in returns_of(function) if dropped else ():
        gone = dict.fromkeys(value_of(end.operands[number]) for number in dropped)
        rewriter.update(end, operands=[value_of(end.operands[number]) for number in kept])
        for value in gone:
            if _is_cast(value) and not value.uses:
                rewriter.erase(value.op)
    inputs = [*old.inputs, *(type_of(it.value) for it in added)]
    attributes = signature_attributes(
        function,
        FunctionType(inputs, [old.results[number] for number in kept]),
        [
            *(argument_attributes(function, it.index) for it in entry.arguments),
            *(it.attributes for it in added),
        ],
        [result_attributes(function, number) for number in kept],
    )
    arguments = {entry: [*entry.arguments, *(it.value for it in added)]} if added else {}
    rewriter.update(function, arguments=arguments, attributes=attributes)


def change_call(
    rewriter: Rewriter, call: Operation, stand_ins: Mapping[int, Value], added: Sequence[Value] = ()
) -> None:
    """`stand_ins` take the place of the results that go."""
    for number, value in stand_ins.items():
        rewriter.replace_uses(call.results[number], value)
    results = [result for result in call.results if result.index not in stand_ins]
    rewriter.update(call, operands=[*map(value_of, call.operands), *added], results=results)


def name_in_place_of(result: Value) -> str:
    """For a new op that stands in for a call's result: the result's own name, where it has one."""
    if result.name and "#" not in result.name:
        return result.name
    stem = stem_of(result, "out")
    return f"{stem}_{result.name.partition('#')[2]}" if result.name else stem


def _is_cast(value: Value) -> bool:
    return not value.is_argument and value.op.name == "memref.cast"


def before_cast(use: Operand) -> Operand:
    """The operand of the `memref.cast` that made the value, which a caller can repeat. Else `use`."""
    value = value_of(use)
    return value.op.operands[0] if _is_cast(value) else use
