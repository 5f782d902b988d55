"""Whether figures about a function would rest on text that is not valid."""

from collections.abc import Sequence

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.verify.chunks import function_faults
from mlir_lens.interfaces.functions import called_function
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_function, survey
from mlir_lens.syntax.chunk import chunk_of


def rests_on_broken_text(op: Operation) -> bool:
    """Whether the op's function has an error, or any function that it calls does."""
    function = unit_of(op)
    # A brace that is missing or astray changes nothing in the tree, so nothing remembered would follow it.
    chunk = chunk_of(function)
    rows = (fault.row + chunk.first_line - function.line for fault in chunk.brace_faults)
    return any(0 <= row <= function.height for row in rows) or _is_broken.callees_first(_callees, function)


def _if_call(op: Operation) -> Sequence[Operation]:
    return (op,) if "CallOpInterface" in op.parsed.traits else ()


def _callees(function: Operation) -> list[Operation]:
    return [unit_of(callee) for call in survey(function, _if_call) if (callee := called_function(call))]


def _has_errors(function: Operation) -> bool:
    return any(fault.is_error or fault.code == "unfamiliar-syntax" for fault in function_faults(function))


@per_function
def _is_broken(function: Operation) -> bool:
    if _has_errors(function):
        return True
    known = [_is_broken.if_known(callee) for callee in _callees(function) if callee is not function]
    return any(known) or (None in known and any(map(_has_errors, _reached_from(function))))


def _reached_from(function: Operation) -> list[Operation]:
    reached, seen = [function], {function}
    for caller in reached:
        found = set(_callees(caller)) - seen
        reached += found
        seen |= found
    return reached
