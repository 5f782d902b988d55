"""The bufferization analysis of one chunk, kept up to date as the chunk is edited."""

from collections.abc import Callable, Container, Iterable, Iterator
from enum import IntEnum
from typing import Any, TypeVar

from mlir_lens.analysis.assumptions import find_assumptions
from mlir_lens.analysis.buffer_types import BufferTypes
from mlir_lens.analysis.function_summaries import describe_callee
from mlir_lens.analysis.one_shot.decisions import OneShotDecisions, unit_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.bufferization_records import Callee
from mlir_lens.interfaces.functions import called_function, returns_of
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, Value, walk
from mlir_lens.ir.scopes import Relinked
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.incremental import TreeChange

_Result = TypeVar("_Result")
_NO_ASSUMPTIONS: dict[Value, list[Operation]] = {}


class _Recursion(IntEnum):
    """The worst kind of call cycle that a function is on or reaches."""

    NONE = 0
    DIRECT = 1
    MUTUAL = 2


class _Unit:
    """What is kept for one function, or other op that stands directly in a module."""

    __slots__ = ("calls", "memo", "recursion", "settled_at", "unknown")

    def __init__(self) -> None:
        self.calls: dict[Operation, None] = {}
        self.unknown: set[Operation] = set()
        self.settled_at = -1
        self.recursion = _Recursion.NONE
        self.memo: dict[object, Any] = {}


def has_tensor_semantics(op: Operation) -> bool:
    values = [*op.results, *(op.arguments if op.regions else ()), *[use.value for use in op.operands]]
    return True in [value.type.is_tensor for value in values if value and value.type]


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
        if not self._is_stale(start):
            return
        # Values at module level tie its ops together.
        siblings = start.block.ops if start.results or start.operands else ()
        for unit in [start, *(other for other in siblings if other.results or other.operands)]:
            if self._is_stale(unit):
                self._settle_unit(unit)

    def _settle_unit(self, start: Operation) -> None:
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
    ) -> list[_Result]:
        """All that `ask` says of the unit's ops, kept in its `memo`."""
        memo = self.memo(unit)
        if ask not in memo:
            found: list[_Result] = []
            for op in unit.walk():
                found += ask(self, op)
                checkpoint()
            memo[ask] = found
        return memo[ask]  # type: ignore[no-any-return]

    def memo(self, unit: Operation) -> dict[object, Any]:
        """A place for results, emptied when the unit or the summary of one of its callees changes."""
        self.settle(unit)
        return self._unit(unit).memo

    def as_callee(self, function: Operation) -> Callee | None:
        memo, recursion = self.memo(function), self._unit(function).recursion
        if Callee not in memo:
            callee = describe_callee(function, self.types, not recursion, recursion < _Recursion.MUTUAL)
            ends = [use.value for op in returns_of(function) for use in op.operands]
            exposed = [value for value in [*function.arguments, *ends] if value and value.is_tensor]
            assumed = next((op for value in exposed if not recursion for op in self.assumptions(value)), None)
            memo[Callee] = callee and callee._replace(assumed=assumed)
        return memo[Callee]  # type: ignore[no-any-return]

    def assumptions(self, value: Value) -> list[Operation]:
        """The ops that we do not know on which the facts of this tensor rest."""
        unit = self._unit(unit_of(value.op))
        known: dict[Value, list[Operation]] | None = unit.memo.get(find_assumptions)
        if known is None:
            borrowed = any(callee.assumed for call in unit.calls if (callee := self.facts.callee(call)))
            known = unit.memo[find_assumptions] = {} if unit.unknown or borrowed else _NO_ASSUMPTIONS
        if known is not _NO_ASSUMPTIONS and value not in known:
            values, ops = find_assumptions(value, self.facts)
            known.update(dict.fromkeys(values, ops))
        return known.get(value, [])

    def apply(self, change: TreeChange) -> None:
        links = change.links
        self._revision += 1
        self._start_revision()
        self._track_members(change.block.region.op, links)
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
            unit = self._units[op] = _Unit()
            self._enrol(unit, () if op.has("SymbolTable") else op.walk())
        return unit

    def _enrol(self, unit: _Unit, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op.shape.definition is None or not op.shape.understood:
                unit.unknown.add(op)
            elif "CallOpInterface" in op.shape.traits and self.facts.model(op):
                unit.calls[op] = None

    def _is_stale(self, function: Operation) -> bool:
        return self._unit(function).settled_at != self._revision

    def _tensor_callee(self, call: Operation) -> Operation | None:
        return called_function(call) if has_tensor_semantics(call) else None

    def _callees_of(self, function: Operation) -> Iterator[Operation]:
        callees = map(self._tensor_callee, [*self._unit(function).calls])
        return (callee for callee in callees if callee and unit_of(callee) is callee)

    def _refresh_calls(self, function: Operation, on_path: Container[Operation]) -> None:
        unit = self._unit(function)
        recursion, changed = _Recursion.NONE, []
        for call in unit.calls:
            target, callee = self._tensor_callee(call), None
            if target and target in on_path:
                recursion = max(recursion, _Recursion.DIRECT if target is function else _Recursion.MUTUAL)
                callee = describe_callee(target, self.types, summarize=False, infer=False)
            elif target and unit_of(target) is not target:
                # The pass analyses no function that stands in an op other than a module.
                callee = describe_callee(target, self.types, summarize=False, infer=False)
            elif target:
                recursion = max(recursion, self._unit(target).recursion)
                callee = self.as_callee(target)
            if self.facts.callees.get(call, callee) != callee:
                changed.append(call)
            self.facts.callees[call] = callee
        if changed:
            self._start_revision()
            self._forget_with_context(changed, function)
        if recursion != unit.recursion:
            unit.memo = {}
        unit.recursion, unit.settled_at = recursion, self._revision

    def _track_members(self, parent: Operation, links: Relinked) -> None:
        unit = self._units.get(unit_of(parent))
        if unit and not parent.has("SymbolTable"):
            unit.unknown.difference_update(links.removed)
            for op in links.removed:
                unit.calls.pop(op, None)
            self._enrol(unit, [*links.added, *walk(op for op in links.added if not op.is_read)])

    def _forget_with_context(self, ops: list[Operation], parent: Operation) -> None:
        """An op's facts depend on what is in its regions, and theirs on the op."""
        around = {parent}
        for op in ops:
            around.add(op.block.region.op)
        for op in [*around]:
            around.update(op.ancestors())
        for op in [*around, *ops]:
            if unit := self._units.get(op):
                unit.memo = {}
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
