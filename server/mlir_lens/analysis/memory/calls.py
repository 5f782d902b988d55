"""Which functions call which, and what a call does for the constants that it passes."""

from collections.abc import Callable, Iterator, Sequence

from mlir_lens.analysis.memory.execution import Callees
from mlir_lens.analysis.memory.numbers import Context
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.trace import Call, Outcome
from mlir_lens.interfaces.functions import has_body, is_public
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_chunk, survey
from mlir_lens.ir.symbols import references_in
from mlir_lens.pausing import checkpoint

# Constants are followed through this many calls.
CONTEXT_DEPTH = 3


def functions_under(op: Operation) -> Iterator[Operation]:
    """Those with a body, in the order of the text."""
    pending = op.children[::-1]
    while pending:
        op = pending.pop()
        if not op.has("FunctionOpInterface"):
            pending += op.children[::-1]
        elif has_body(op):
            yield op


def _if_call(op: Operation) -> Sequence[Operation]:
    return (op,) if "CallOpInterface" in op.parsed.traits else ()


def calls_in(function: Operation) -> list[Operation]:
    return survey(function, _if_call)


def callees_of(function: Operation) -> list[Operation]:
    return [*dict.fromkeys(filter(None, map(visible_callee, calls_in(function))))]


def takes_any_arguments(function: Operation) -> bool:
    """Whether only unknown code calls it, so that nothing in the file limits its arguments."""
    return is_public(function) and function.symbol not in _referenced_names(function)


@per_chunk
def _referenced_names(root: Operation) -> set[str]:
    names: set[str] = set()
    for op in root.walk():
        checkpoint()
        names.update(reference.path[-1] for reference in references_in(op))
    return names


def following_calls(
    in_general: Callable[[Operation], Outcome | None],
    for_constants: Callable[[Operation, Context], Outcome] | None,
) -> Callees:
    """A callee is run again for a call's constants only if they might tell more."""

    def outcome_of(call: Operation, constants: Callable[[], Context]) -> tuple[Call, Outcome] | None:
        callee = visible_callee(call)
        outcome = in_general(callee) if callee else None
        if callee is None or outcome is None:
            return None
        if outcome.is_vague and for_constants and (context := constants()):
            return Call(callee, context), for_constants(callee, context)
        return Call(callee, ()), outcome

    return outcome_of
