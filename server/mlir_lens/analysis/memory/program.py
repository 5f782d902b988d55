"""The memory analysis of a chunk, across its functions.

    memory = memory_of(op)
    memory.origins(value)           where its buffer may come from
    memory.may_alias(a, b)          also must_alias, and sharing(value) for all with a common origin
    memory.escapes(value)           returned, yielded, stored, converted, or given to something unknown
    memory.frees(value)             the accesses that may free it
    memory.effects(op)              the sum for a loop, a call or a function
    memory.accesses(op)             the same op by op; may_touch(access, value) relates one to a buffer

The answers are in `facts`. Values that are compared belong to one function.
"""

from mlir_lens.analysis.memory.effects import Memory
from mlir_lens.analysis.memory.facts import FunctionSummary, InferredEffects
from mlir_lens.interfaces.functions import called_function, has_body, returns_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.remembered import per_chunk, per_function
from mlir_lens.ir.types import Type


@per_chunk
def memory_of(root: Operation) -> Memory:
    """The analysis of an op's chunk. It holds until the chunk is edited, and starts with no work done."""
    return Memory(_Summaries().callee_of)


def visible_callee(op: Operation) -> Operation | None:
    """The function that `op` calls, if it has a body that takes these operands and gives these results."""
    function = called_function(op) if op.has("CallOpInterface") and op.parsed.understood else None
    given = (len(op.operands), [result.type for result in op.results])
    return function if function and _interface(function) in ((given[0], None), given) else None


@per_function
def _interface(function: Operation) -> tuple[int, list[Type | None] | None] | None:
    """How many arguments its body takes, and the types that it returns if it does."""
    returned = [[use.type for use in end.operands] for end in returns_of(function)]
    if not has_body(function) or any(types != returned[0] for types in returned):
        return None
    return len(function.regions[0].arguments), returned[0] if returned else None


# A function, and the number of results that its calls take.
_Callee = tuple[Operation, int]


class _Summaries:
    def __init__(self) -> None:
        self._known: dict[_Callee, FunctionSummary] = {}
        self._targets: dict[Operation, _Callee | None] = {}

    def callee_of(self, op: Operation) -> FunctionSummary | None:
        callee = self._target(op)
        if callee and callee not in self._known:
            self._solve(callee)
        return self._known[callee] if callee else None

    def _target(self, op: Operation) -> _Callee | None:
        if not op.has("CallOpInterface"):
            return None
        if op not in self._targets:
            function = visible_callee(op)
            self._targets[op] = (function, len(op.results)) if function else None
        return self._targets[op]

    def _solve(self, start: _Callee) -> None:
        """Summaries start empty and grow until they are stable, which takes one round without recursion."""
        pending, callers = self._discover(start)
        while pending:
            callee, _ = pending.popitem()
            old = self._known[callee]
            new = self._known[callee] = _merged(old, Memory(self.callee_of).summarise(*callee))
            if new != old:
                pending.update(callers.get(callee, {}))

    def _discover(self, start: _Callee) -> tuple[dict[_Callee, None], dict[_Callee, dict[_Callee, None]]]:
        """The unsolved functions that `start` reaches, callers first, and the callers of each."""
        finished: list[_Callee] = []
        callers: dict[_Callee, dict[_Callee, None]] = {}
        path = [(start, self._open(start))]
        while path:
            caller, remaining = path[-1]
            if not remaining:
                finished.append(path.pop()[0])
                continue
            callee = remaining.pop()
            callers.setdefault(callee, {})[caller] = None
            if callee not in self._known:
                path.append((callee, self._open(callee)))
        return dict.fromkeys(reversed(finished)), callers

    def _open(self, callee: _Callee) -> list[_Callee]:
        function, result_count = callee
        self._known[callee] = FunctionSummary(InferredEffects(), [frozenset()] * result_count, frozenset())
        return [*filter(None, map(self._target, function.walk()))]


def _merged(old: FunctionSummary, new: FunctionSummary) -> FunctionSummary:
    """Keeping the returned origins of earlier rounds makes sure that the rounds end."""
    returned = [before | now for before, now in zip(old.returned, new.returned, strict=True)]
    return new._replace(returned=returned)
