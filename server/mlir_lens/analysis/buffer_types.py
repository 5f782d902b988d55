"""The memref type that each tensor gets.

The pass rewrites inner ops before outer ones and earlier ops before later ones, and has to predict
the type of whatever it has not reached. Predictions that turn out too cautious stay in the result,
so this follows the same order.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from mlir_lens.analysis.one_shot.decisions import OneShotDecisions
from mlir_lens.analysis.one_shot.ordering import AFTER_ALL, BEFORE_ALL, Order
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.type_conversion import unknown_buffer_type
from mlir_lens.ir import layouts
from mlir_lens.ir.dependencies import context, under_way
from mlir_lens.ir.dominance import reverse_postorder
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.pausing import checkpoint

# A type, or the refusal or malformed op that stands in its way.
_Outcome = MemRefType | Exception
_MOST_ASSUMPTIONS = 32
_MANY_BLOCKS = 200
_TOO_LONG = "the type depends on too long a chain of others"


class _TooManyAssumptions(InvalidIR):
    """In a nest of loops that each may change their layout, the work grows with the cube of the depth."""


class _Prediction(NamedTuple):
    """It is the same for every view whose horizon is over `low` and at most `high`."""

    outcome: _Outcome
    low: Order = BEFORE_ALL
    high: Order = AFTER_ALL


def _depends_on_itself(_: Value) -> _Outcome:
    return InvalidIR("the value depends on itself")


def _unwrap(outcome: _Outcome) -> MemRefType:
    if isinstance(outcome, Exception):
        raise outcome.with_traceback(None)
    return outcome


class BufferTypes:
    """Methods raise Refusal or InvalidIR where there is no type, except for `known`."""

    def __init__(self, decisions: OneShotDecisions) -> None:
        self.decisions = decisions
        # These hold the order of ops, which any change may move.
        kept = decisions.facts.store.until_any_change
        self.predictions: dict[Value, _Prediction] = kept({})
        self._prepared: dict[Region, None] = kept({})

    def known(self, value: Value) -> MemRefType | None:
        try:
            return self.of_value(value)
        except (Refusal, InvalidIR):
            return None

    def view(self, op: Operation) -> "RewriteView":
        return RewriteView(self, op)

    def made(self, value: Value) -> MemRefType:
        """The type of the memref that the rewritten op defines, before any copy of it."""
        return _unwrap(self.decisions.along_sources(value, self._make, _depends_on_itself))

    def _make(self, value: Value) -> _Outcome:
        facts = self.decisions.facts
        try:
            model = facts.checked_model(value.op)
            if model is None:
                return unknown_buffer_type(value, facts.options)
            return model.buffer_type(value, self.view(value.op))
        except (Refusal, InvalidIR) as error:
            return error
        except RecursionError:
            return InvalidIR(_TOO_LONG)

    def prepare_blocks(self, region: Region) -> None:
        """Predict the arguments of many blocks from the first on, so that recursion stays shallow."""
        if len(region.blocks) <= _MANY_BLOCKS or region in self._prepared or region in context.under_way:
            return
        view = self.view(region.op)
        with under_way(region):
            for block in reverse_postorder(region.blocks[0]):
                checkpoint()
                for argument in (argument for argument in block.arguments if argument.is_tensor):
                    with suppress(Refusal, InvalidIR):
                        view.made(argument)
        self._prepared[region] = None

    def of_value(self, value: Value) -> MemRefType:
        """The type that the value's uses have."""
        return self.after_copy(value, self.made(value))

    def after_copy(self, value: Value, made: MemRefType) -> MemRefType:
        return (
            layouts.identity(tensor_type(value), made.space) if self.decisions.has_own_copy(value) else made
        )

    def required(self, operand: Operand) -> MemRefType | None:
        """The type that the op casts or copies the operand's buffer to."""
        op, decisions = operand.op, self.decisions
        model = decisions.facts.checked_model(op)
        if model is None or type(model).required_type is Bufferizable.required_type:
            return None
        value = value_of(operand)
        known = decisions.per_group(value)
        if operand not in known:
            # A branch's operands are rewritten along with the arguments of its blocks.
            view = self.view(op.block.region.op if op.parsed.successors else op)
            known[operand] = decisions.work_out(value, lambda _: model.required_type(operand, view))
        return known[operand]  # type: ignore[no-any-return]

    def before_last_cast(self, operand: Operand, wanted: MemRefType) -> MemRefType:
        """What the operand's memref was before the last cast on its way to the type `wanted`."""
        decisions, seen = self.decisions, set()
        type_ = self.view(operand.op).of(operand)
        while type_ == wanted and not decisions.is_replaced(operand) and operand not in seen:
            seen.add(operand)
            value = value_of(operand)
            model = None if value.is_argument else decisions.facts.checked_model(value.op)
            earlier = model.forwarded(value) if model and not decisions.has_own_copy(value) else None
            if earlier is None:
                break
            operand, type_ = earlier, self.view(earlier.op).of(earlier)
        return type_


class RewriteView:
    """The types as they stand when the pass comes to `op`."""

    def __init__(self, types: BufferTypes, op: Operation) -> None:
        self.facts = types.decisions.facts
        self._types = types
        self._end = types.decisions.ordering.end
        self._horizon = AFTER_ALL if op.is_root else self._end(op)
        self._assumed: dict[Value, MemRefType] = {}
        self._predicted: dict[Value, _Prediction] = {}
        self._low, self._high = BEFORE_ALL, AFTER_ALL

    def _is_rewritten(self, op: Operation) -> bool:
        end = self._end(op)
        if end < self._horizon:
            self._low = max(self._low, end)
            return True
        self._high = min(self._high, end)
        return False

    def of(self, operand: Operand) -> MemRefType:
        decisions = self._types.decisions
        is_rewritten = not operand.op.parsed.successors and self._is_rewritten(operand.op)
        if is_rewritten and (required := self._types.required(operand)):
            return required
        type_ = self.of_value(value_of(operand))
        if decisions.is_replaced(operand) or decisions.forced_copy(operand):
            return layouts.identity(tensor_type(operand), type_.space)
        return type_

    def of_value(self, value: Value) -> MemRefType:
        return self._types.after_copy(value, self.made(value))

    def made(self, value: Value) -> MemRefType:
        if value in self._assumed:
            return self._assumed[value]
        model = self.facts.checked_model(value.op)
        if model is None or self._is_rewritten(value.op):
            return self._types.made(value)
        self._types.decisions.per_group(value)
        outcome, low, high = self._predicted.get(value) or self._predict(value, model)
        self._low, self._high = max(self._low, low), min(self._high, high)
        return _unwrap(outcome)

    def _predict(self, value: Value, model: Bufferizable) -> _Prediction:
        """Views share predictions, or each op would follow a nest of loops or a chain of blocks anew."""
        self._types.prepare_blocks(value.block.region)
        shared = {} if self._assumed else self._types.predictions
        if (known := shared.get(value)) and known.low < self._horizon <= known.high:
            return known
        predicted, low, high = self._predicted, self._low, self._high
        predicted[value] = _Prediction(_depends_on_itself(value))
        self._low, self._high = BEFORE_ALL, AFTER_ALL
        try:
            type_ = self._types.decisions.work_out(value, lambda _: model.predicted_type(value, self))
            predicted[value] = shared[value] = _Prediction(type_, self._low, self._high)
        except RecursionError:
            raise InvalidIR(_TOO_LONG) from None
        except _TooManyAssumptions as error:
            shared[value] = _Prediction(error, self._low, self._high)
            raise
        finally:
            self._low, self._high = max(self._low, low), min(self._high, high)
        return predicted[value]

    def keeps_type(self, argument: Value, yielded: Operand) -> bool:
        decisions = self._types.decisions
        known, key = decisions.per_group(argument), (RewriteView.keeps_type, argument)
        if key not in known:
            if key in context.under_way:
                return False
            with under_way(key), suppress(InvalidIR):
                known[key] = decisions.work_out(argument, lambda _: self._leads_back(yielded, argument))
        return known.setdefault(key, False)  # type: ignore[no-any-return]

    def _leads_back(self, yielded: Operand, argument: Value) -> bool:
        decisions, seen = self._types.decisions, set()
        step = None if decisions.forced_copy(yielded) else yielded
        while step and step.value is not argument and step not in seen:
            seen.add(step)
            value = value_of(step)
            model = (
                None
                if value.is_argument or decisions.has_own_copy(value)
                else self.facts.checked_model(value.op)
            )
            step = model.same_type_as(value, self) if model else None
            step = None if step and decisions.is_replaced(step) else step
        return step is not None and step.value is argument

    def assuming(self, argument: Value, type_: MemRefType, ask: Callable[[], MemRefType]) -> MemRefType:
        if len(self._assumed) >= _MOST_ASSUMPTIONS:
            raise _TooManyAssumptions
        outer, self._predicted = self._predicted, {}
        self._assumed[argument] = type_
        try:
            return ask()
        finally:
            self._assumed.pop(argument, None)
            self._predicted = outer
