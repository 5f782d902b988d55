"""The bufferization analysis of one chunk, kept up to date as the chunk is edited."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeVar

from mlir_lens.analysis.buffer_types import BufferTypes
from mlir_lens.analysis.function_summaries import describe_callee
from mlir_lens.analysis.one_shot.decisions import OneShotDecisions, unit_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.steps import STRIDE, Steps
from mlir_lens.interfaces.bufferizable import Callee
from mlir_lens.interfaces.functions import called_function
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.ir.scopes import Relinked
from mlir_lens.syntax.incremental import TreeChange

_Result = TypeVar("_Result")


class _Unit:
    """What is kept for one function, or other op that stands directly in a module."""

    __slots__ = ("callee", "calls", "reaches_cycle", "results", "settled_at")

    def __init__(self, calls: Iterable[Operation]) -> None:
        self.calls = dict.fromkeys(calls)
        self.settled_at = -1
        self.reaches_cycle = False
        self.callee: tuple[Callee | None] | None = None
        self.results: dict[object, Any] = {}

    def invalidate(self) -> None:
        self.callee = None
        self.results = {}


def has_tensor_semantics(op: Operation) -> bool:
    return any(item.is_tensor for item in op.operands) or any(
        v.is_tensor for v in [*op.results, *op.arguments]
    )


def units_of(module: Operation) -> Iterator[Operation]:
    """The functions and other ops of a module and of the modules in it. It reads none of them."""
    for op in module.children:
        if op.is_read and op.has("SymbolTable"):
            yield from units_of(op)
        elif op.name:
            yield op


class Bufferization:
    """Call `settle(op)` before asking `facts`, `decisions` or `types` about an op."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.facts = TensorFacts(options)
        self.decisions = OneShotDecisions(self.facts)
        self.types = BufferTypes(self.decisions)
        self._units: dict[Operation, _Unit] = {}
        self._revision = 0

    def settle(self, op: Operation) -> None:
        """Bring what the op's function knows of its callees up to date, deepest callees first."""
        start = unit_of(op)
        if self._unit(start).settled_at == self._revision:
            return
        path = {start: self._callees_of(start)}
        while path:
            function = next(reversed(path))
            callee = next(
                (found for found in path[function] if found not in path and self._is_stale(found)), None
            )
            if callee:
                path[callee] = self._callees_of(callee)
            else:
                self._refresh_calls(function, path)
                del path[function]

    def survey(
        self, unit: Operation, ask: Callable[["Bufferization", Operation], Iterable[_Result]]
    ) -> Steps[list[_Result]]:
        """All that `ask` says of the unit's ops, kept in its `memo`."""
        memo = self.memo(unit)
        if ask not in memo:
            found: list[_Result] = []
            for number, op in enumerate(unit.walk()):
                found += ask(self, op)
                if not number % STRIDE:
                    yield
            memo[ask] = found
        return memo[ask]  # type: ignore[no-any-return]

    def memo(self, unit: Operation) -> dict[object, Any]:
        """A place for results, emptied when the unit or the summary of one of its callees changes."""
        self.settle(unit)
        return self._unit(unit).results

    def as_callee(self, function: Operation) -> Callee | None:
        self.settle(function)
        unit = self._unit(function)
        if unit.callee is None:
            unit.callee = (describe_callee(function, self.types, not unit.reaches_cycle),)
        return unit.callee[0]

    def apply(self, change: TreeChange) -> None:
        links = change.links
        self._revision += 1
        self._start_revision()
        self._track_calls(change.block.region.op, links)
        if any(op.block.region.op.has("SymbolTable") and op.results for op in links.removed + links.added):
            # Values at module level tie its ops together.
            self._units.clear()
        for op in links.removed:
            self._units.pop(op, None)
            self.facts.callees.pop(op, None)
        self._forget([op for op in links.removed if op.is_read])
        self._forget_with_context(
            [op for op in [*links.added, *links.rebound] if op.is_read], change.block.region.op
        )
        self.decisions.forget(links.values)
        for value in links.values:
            if not value.uses:
                self.facts.forget_value(value)

    def _start_revision(self) -> None:
        self.decisions.start_revision()
        self.types = BufferTypes(self.decisions)

    def _unit(self, op: Operation) -> _Unit:
        unit = self._units.get(op)
        if unit is None:
            unit = self._units[op] = _Unit(self._calls_among(() if op.has("SymbolTable") else op.walk()))
        return unit

    def _calls_among(self, ops: Iterable[Operation]) -> list[Operation]:
        return [
            op for op in ops if op.is_read and "CallOpInterface" in op.shape.traits and self.facts.model(op)
        ]

    def _is_stale(self, function: Operation) -> bool:
        return self._unit(function).settled_at != self._revision

    def _tensor_callee(self, call: Operation) -> Operation | None:
        return called_function(call) if has_tensor_semantics(call) else None

    def _callees_of(self, function: Operation) -> Iterator[Operation]:
        return filter(None, map(self._tensor_callee, [*self._unit(function).calls]))

    def _refresh_calls(self, function: Operation, on_path: Container[Operation]) -> None:
        unit = self._unit(function)
        targets = {call: self._tensor_callee(call) for call in unit.calls}
        cyclic = {target for target in targets.values() if target in on_path}
        reaches_cycle = bool(cyclic) or any(
            self._unit(target).reaches_cycle for target in targets.values() if target
        )
        changed = []
        for call, target in targets.items():
            if target in cyclic:
                callee = target and describe_callee(target, self.types, analysed=False)
            else:
                callee = target and self.as_callee(target)
            if call in self.facts.callees and self.facts.callees[call] != callee:
                changed.append(call)
            self.facts.callees[call] = callee
        if changed:
            self._start_revision()
            self._forget_with_context(changed, function)
        if reaches_cycle != unit.reaches_cycle:
            unit.invalidate()
        unit.reaches_cycle, unit.settled_at = reaches_cycle, self._revision

    def _track_calls(self, parent: Operation, links: Relinked) -> None:
        if unit := self._units.get(unit_of(parent)):
            for op in links.removed:
                unit.calls.pop(op, None)
            unit.calls.update(
                dict.fromkeys(self._calls_among(links.added) if not parent.has("SymbolTable") else ())
            )

    def _forget_with_context(self, ops: list[Operation], parent: Operation) -> None:
        """An op's facts depend on what is in its regions, and theirs on the op."""
        around = {parent}
        for op in ops:
            around.add(op.block.region.op)
        for op in [*around]:
            around.update(op.ancestors())
        for op in [*around, *ops]:
            if unit := self._units.get(op):
                unit.invalidate()
        within = [op for op in ops if op.regions and not _shields_its_body(op)]
        if self.options.analysis_heuristic == "bottom-up-from-terminators":
            # That order depends on the whole function.
            within += {unit_of(op) for op in around if not op.has("SymbolTable")}
        self._forget(
            {*ops, *walk(within, read_only=True), *(op for op in around if not _shields_its_body(op))}
        )

    def _forget(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            defined: list[Value] = [*op.results, *op.arguments]
            self.facts.forget(op)
            self.decisions.forget([*defined, *(use.value for use in op.operands if use.value)])
            self.decisions.forget_definitions(defined)


def _shields_its_body(op: Operation) -> bool:
    """Whether neither the op's facts nor its body's depend on the other, as for a plain function."""
    return op.has("IsolatedFromAbove") and not op.results and all(len(r.blocks) == 1 for r in op.regions)
