"""Plans the functions of a module, each with what its callees do to buffers."""

from collections.abc import Iterable, Iterator

from mlir_lens.analysis.memory.calls import calls_in
from mlir_lens.analysis.memory.faults import memory_faults, uses_memrefs
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.functions import has_body, returns_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.symbols import referent
from mlir_lens.passes.dealloc.flags import agreed
from mlir_lens.passes.dealloc.flow import Contract, Flow, Result
from mlir_lens.passes.dealloc.owners import take_charge
from mlir_lens.passes.dealloc.plan import Plan
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.declined import described


class Planner:
    """Plans callees first. On a cycle of calls, contracts start from the best case and grow."""

    def __init__(self, functions: list[Operation], only: Value | None) -> None:
        self.plans: dict[Operation, Plan] = {}
        self._contracts: dict[Operation, Contract] = {}
        order = [*_callees_first(functions)]
        callers: dict[Operation, list[Operation]] = {function: [] for function in order}
        for function in order:
            for callee in _callees_of(function):
                callers[callee].append(function)
        pending = dict.fromkeys(reversed(order))
        while pending:
            checkpoint()
            function, _ = pending.popitem()
            old = self._contracts.get(function)
            new = self._contracts[function] = _grown(old, self._plan(function, only))
            pending.update(
                dict.fromkeys(it for it in callers[function] if new != old and it in self._contracts)
            )

    def _contract_of(self, call: Operation) -> Contract:
        if callee := _callee_of(call):
            contract = self._contracts.get(callee) or Contract([Result()] * len(call.results))
            return contract if visible_callee(call) else _after_callee_operand(contract)
        passed = frozenset(use.index for use in call.operands if is_memref(use))
        doubt = f"it is not known who owns the result of {described(call)}"
        results = [Result("varies", passed, doubt=doubt, may_be_view=True)] * len(call.results)
        return Contract(results, lent=passed, calls_unknown_code=True)

    def _plan(self, function: Operation, only: Value | None) -> Contract:
        flow = Flow(function, self._contract_of)
        faults = memory_faults(function) if flow.frees and uses_memrefs(function) else ()
        leaking = {it.place for it in faults if it.code == "leak" and isinstance(it.place, Value)}
        charge = take_charge(flow, leaking, only if only and function.encloses(only.op) else None)
        plan = self.plans[function] = Plan(flow, charge)
        arguments = function.regions[0].arguments
        return Contract(
            plan.results(max((len(end.operands) for end in returns_of(function)), default=0)),
            {it.index: flow.lost[it] for it in arguments if it in flow.lost},
            frozenset(it.index for it in arguments if it in charge.freed_elsewhere),
            frozenset(it.index for it in arguments if it in flow.lent),
            bool(flow.last_unknown_call),
        )


def _callee_of(call: Operation) -> Operation | None:
    """Also that of an indirect call of a constant."""
    named = call.operands[0].value if call.operands and "callee" not in call.attributes else None
    function = referent(named.op, "value") if named and named.op.has("ConstantLike") else None
    is_function = function is not None and function.has("FunctionOpInterface") and has_body(function)
    return function if is_function else visible_callee(call)


def _callees_of(function: Operation) -> list[Operation]:
    return [*dict.fromkeys(filter(None, map(_callee_of, calls_in(function))))]


def _after_callee_operand(contract: Contract) -> Contract:
    def moved(numbers: Iterable[int]) -> frozenset[int]:
        return frozenset(number + 1 for number in numbers)

    return contract._replace(
        results=[it._replace(arguments=moved(it.arguments)) for it in contract.results],
        lost={number + 1: reason for number, reason in contract.lost.items()},
        freed=moved(contract.freed),
        lent=moved(contract.lent),
    )


def _grown(old: Contract | None, new: Contract) -> Contract:
    if old is None:
        return new
    results = [
        Result(
            agreed([before.owned, now.owned]),
            before.arguments | now.arguments,
            before.results | now.results,
            before.globals | now.globals,
            before.doubt or now.doubt,
            before.may_be_view or now.may_be_view,
        )
        for before, now in zip(old.results, new.results, strict=True)
    ]
    calls = old.calls_unknown_code or new.calls_unknown_code
    return Contract(results, {**new.lost, **old.lost}, old.freed | new.freed, old.lent | new.lent, calls)


def _callees_first(functions: Iterable[Operation]) -> Iterator[Operation]:
    seen = set()
    path: list[tuple[Operation | None, list[Operation]]] = [(None, [*functions][::-1])]
    while path:
        caller, waiting = path[-1]
        if not waiting:
            path.pop()
            yield from [caller] if caller else ()
        elif (callee := waiting.pop()) not in seen:
            seen.add(callee)
            path.append((callee, _callees_of(callee)))
