"""The bufferization analysis of one chunk under one set of options."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

from mlir_lens.analysis.assumptions import find_assumptions, is_unknown
from mlir_lens.analysis.buffer_types import BufferTypes
from mlir_lens.analysis.function_summaries import describe_callee
from mlir_lens.analysis.one_shot.decisions import OneShotDecisions, unit_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.verify.well_formed import fits_signature
from mlir_lens.interfaces.bufferization_records import Callee
from mlir_lens.interfaces.functions import called_function, returns_of
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.remembered import per_function, survey
from mlir_lens.ir.store import Store, root_of

_Result = TypeVar("_Result")


class _Recursion(IntEnum):
    """The worst kind of call cycle that a function is on or reaches."""

    NONE = 0
    DIRECT = 1
    MUTUAL = 2


class _Described(NamedTuple):
    recursion: _Recursion
    callee: Callee | None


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
    """Its answers follow the tree as that changes."""

    def __init__(self, options: Options, store: Store) -> None:
        self.options = options
        self.facts = TensorFacts(options, store, self._describe_call)
        self.decisions = OneShotDecisions(self.facts)
        self.types = BufferTypes(self.decisions)

    def survey(
        self, unit: Operation, ask: Callable[["Bufferization", Operation], Sequence[_Result]]
    ) -> list[_Result]:
        """All that `ask` says of the unit's ops."""
        return survey(unit, ask, self)

    def as_callee(self, function: Operation) -> Callee | None:
        return _describe.callees_first(self.callees_of, function, self).callee

    def assumptions(self, value: Value) -> list[Operation]:
        """The ops that we do not know on which the facts of this tensor rest."""
        known = _assumptions(unit_of(value.op), self)
        if known is None:
            return []
        if value not in known:
            values, ops = find_assumptions(value, self.facts)
            known.update(dict.fromkeys(values, ops))
        return known[value]

    def callees_of(self, function: Operation) -> list[Operation]:
        """Those that are passed tensors or return some. The pass analyses none outside a module."""
        calls = (
            op for op in survey(function, _notable) if op.has("CallOpInterface") and self.facts.model(op)
        )
        return [callee for call in calls if (callee := _tensor_callee(call)) and unit_of(callee) is callee]

    def _describe_call(self, call: Operation) -> Callee | None:
        target = _tensor_callee(call)
        if target is None or not fits_signature(call, target):
            return None
        if target is unit_of(call) or unit_of(target) is not target:
            return describe_callee(target, self.types, summarize=False, infer=False)
        return self.as_callee(target)


def bufferization_of(op: Operation, options: Options) -> Bufferization:
    """The analysis of the op's tree."""
    store = root_of(op).store
    if options not in store.lasting:
        store.lasting[options] = Bufferization(options, store)
    return store.lasting[options]  # type: ignore[no-any-return]


def _tensor_callee(call: Operation) -> Operation | None:
    return called_function(call) if has_tensor_semantics(call) else None


def _notable(op: Operation) -> Sequence[Operation]:
    """Calls, and ops that we do not know."""
    return (op,) if is_unknown(op) or "CallOpInterface" in op.parsed.traits else ()


@per_function
def _assumptions(unit: Operation, analysis: Bufferization) -> dict[Value, list[Operation]] | None:
    """A table to fill in, or `None` if the unit rests on no unknown op at all."""
    for op in survey(unit, _notable):
        if is_unknown(op) or ((callee := analysis.facts.callee(op)) and callee.assumed):
            return {}
    return None


@per_function
def _describe(function: Operation, analysis: Bufferization) -> _Described:
    recursion = _Recursion.NONE
    for target in analysis.callees_of(function):
        if target is function:
            recursion = max(recursion, _Recursion.DIRECT)
        else:
            known = _describe.if_known(target, analysis)
            recursion = max(recursion, known.recursion if known else _Recursion.MUTUAL)
    callee = describe_callee(function, analysis.types, not recursion, recursion < _Recursion.MUTUAL)
    ends = [use.value for op in returns_of(function) for use in op.operands]
    exposed = [value for value in [*function.arguments, *ends] if value and value.is_tensor]
    assumed = next((op for value in exposed if not recursion for op in analysis.assumptions(value)), None)
    return _Described(recursion, callee and callee._replace(assumed=assumed))
