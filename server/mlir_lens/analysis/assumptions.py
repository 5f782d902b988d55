"""The ops that we do not know, on which a value's facts rest."""

from collections.abc import Iterator

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.one_shot.groups import Group
from mlir_lens.interfaces.functions import called_function, returns_of
from mlir_lens.ir.nodes import Operation, Value


def assumptions(analysis: Bufferization, value: Value) -> list[Operation]:
    """Those that touch a possible alias of the value, here or through a loop or call that it enters."""
    group = analysis.decisions.group(value)
    known: dict[Group, list[Operation]] = analysis.memo(unit_of(value.op)).setdefault(assumptions, {})
    if group not in known:
        known[group] = found = [*group.assumed]
        for member in group.values:
            for inner in _entered_by(analysis, member):
                found += [op for op in assumptions(analysis, inner) if op not in found]
    return known[group]


def _entered_by(analysis: Bufferization, value: Value) -> Iterator[Value]:
    """The block arguments that stand for the value, and the operands that it stands for as one."""
    if value.is_argument:
        yield from (use.value for use in value.op.operands if use.value and use.is_tensor)
    for op in {use.op for use in value.uses} | {value.op}:
        owner = called_function(op) if op in analysis.facts.callees else op
        if owner and (owner is not op or op.operands):
            analysis.settle(owner)
            ends = returns_of(owner) if owner is not op else []
            yield from (argument for argument in owner.arguments if argument.is_tensor)
            yield from (use.value for end in ends for use in end.operands if use.value and use.is_tensor)
