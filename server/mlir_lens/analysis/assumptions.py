"""The ops that we do not know, on which a value's facts rest."""

from collections.abc import Iterator

from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.groups import connected_values
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.ir.definitions import IMPORTED
from mlir_lens.ir.nodes import Operation, Value


def is_unknown(op: Operation) -> bool:
    """Whether its own compiler may know more of the op than we do."""
    parsed = op.parsed
    lacks_model = IMPORTED in parsed.traits and Bufferizable not in parsed.interfaces
    return lacks_model or not parsed.understood or not (parsed.definition or parsed.interfaces)


def find_assumptions(start: Value, facts: TensorFacts) -> tuple[set[Value], list[Operation]]:
    """The values whose facts bear on each other, and the unknown ops that touch them here or in a callee."""
    values: set[Value] = set()
    ops: set[Operation] = set()
    pending = [start]
    while pending:
        if (value := pending.pop()) not in values:
            group = connected_values(value, facts)
            values.update(group)
            touching = {member.op for member in group} | {use.op for member in group for use in member.uses}
            pending += [carried for op in touching - ops for carried in _carried_through(op)]
            ops |= touching
    unknown = {*filter(is_unknown, ops), *(callee.assumed for op in ops if (callee := facts.callee(op)))}
    return values, sorted(filter(None, unknown), key=lambda op: op.span)


def _carried_through(op: Operation) -> Iterator[Value]:
    """A loop's operands and its region's arguments do not alias, yet each side depends on the other."""
    arguments = [value for value in op.arguments if value.is_tensor] if op.operands else []
    if arguments:
        outside = [*op.results, *(use.value for use in op.operands)]
        yield from [*arguments, *(value for value in outside if value and value.is_tensor)]
