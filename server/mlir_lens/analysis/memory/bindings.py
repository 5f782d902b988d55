"""What the values of a function stand for at one point of a run: buffers, conditions and numbers."""

from collections.abc import Hashable, Iterable, Sequence

from mlir_lens.analysis.memory.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    any_of,
    both,
    choice,
    either,
    negated,
    unknown,
)
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.memory.trace import Buffer, Pointer, Target, pointer_in
from mlir_lens.interfaces.buffers import TakesAddress
from mlir_lens.interfaces.execution import Comparison, IntegerFunction
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import I1

Binding = Pointer | Condition | int | None
_DEEPEST = 200
# Each predicate that is the opposite of another.
_OPPOSITES = {"ne": "eq", "sge": "slt", "sle": "sgt", "uge": "ult", "ule": "ugt"}


def guarded(pointer: Pointer, condition: Condition) -> Pointer:
    if condition is ALWAYS:
        return pointer
    return tuple(it._replace(when=when) for it in pointer if (when := both(it.when, condition)) is not NEVER)


def merged(options: Sequence[tuple[Condition, Binding]]) -> Binding:
    """The binding that is each of these under its condition."""
    first = options[0][1]
    if all(binding == first for _, binding in options):
        return first
    flags = [both(when, binding) for when, binding in options if isinstance(binding, Condition)]
    if flags:
        return any_of(flags) if len(flags) == len(options) else None
    whens: dict[Target, Condition] = {}
    for condition, binding in options:
        if not isinstance(binding, tuple) or isinstance(binding, Condition):
            return None
        for target in guarded(binding, condition):
            key = target._replace(when=ALWAYS)
            whens[key] = either(whens.get(key, NEVER), target.when)
    return tuple(target._replace(when=when) for target, when in whens.items())


class Bindings:
    """Pointers are bound as ops run. Conditions and numbers are worked out when they are asked for."""

    def __init__(self) -> None:
        self.pointers: dict[Value | Operand, Pointer] = {}
        self.inputs: dict[int, frozenset[Value]] = {}
        # How often each block has run. What its values stood for in earlier runs no longer counts.
        self._runs: dict[Block, int] = {}
        self._flags: dict[Value, tuple[int, Condition]] = {}
        self._comparisons: dict[Hashable, Condition] = {}
        self._numbers: dict[Value | tuple[Value, int], int] = {}
        self._evaluation: Evaluation | None = None
        self._unknowns = 0

    @property
    def evaluation(self) -> Evaluation:
        if self._evaluation is None:
            self._evaluation = Evaluation(self._numbers)
        return self._evaluation

    def new_unknown(self, murky: bool = False, inputs: frozenset[Value] = frozenset()) -> Condition:
        self._unknowns += 1
        if inputs:
            self.inputs[self._unknowns] = inputs
        return unknown(-self._unknowns if murky else self._unknowns)

    def enter(self, block: Block) -> None:
        self._runs[block] = self._runs.get(block, 0) + 1

    def bind(self, value: Value, binding: Binding) -> None:
        if isinstance(binding, Condition):
            self._flags[value] = self._runs.get(value.block, 0), binding
            self.bind_number(value, None if binding.unknowns else binding.table)
        elif isinstance(binding, tuple):
            self.pointers[value] = pointer_in(binding)
        else:
            self.pointers.pop(value, None)
            self._flags.pop(value, None)
            self.bind_number(value, binding)

    def bind_number(self, key: Value | tuple[Value, int], number: int | None) -> None:
        if self._numbers.get(key) != number:
            self._evaluation = None
            if number is None:
                del self._numbers[key]
            else:
                self._numbers[key] = number

    def flag(self, use: Operand, depth: int = 0) -> Condition:
        value = use.value
        if value is None or depth > _DEEPEST:
            return self.new_unknown(murky=True)
        run = self._runs.get(value.block, 0)
        if (known := self._flags.get(value)) and known[0] == run:
            return known[1]
        number = self.evaluation.number(use)
        found = self._computed(value, depth) if number is None else ALWAYS if number else NEVER
        self._flags[value] = run, found
        return found

    def _computed(self, value: Value, depth: int) -> Condition:
        op = value.defining_op
        function = op.interface(IntegerFunction) if op else None
        if op and function and all(use.type == I1 for use in op.operands):
            return self._logic(op, function, [self.flag(use, depth + 1) for use in op.operands], [])
        comparison = op.interface(Comparison) if op else None
        if op and comparison and (predicate := comparison.predicate(op)) and len(op.operands) == 2:
            outcome = self._compared(_OPPOSITES.get(predicate, predicate), *op.operands)
            return negated(outcome) if predicate in _OPPOSITES else outcome
        return self.new_unknown(murky=True)

    def _logic(
        self, op: Operation, function: IntegerFunction, flags: list[Condition], assumed: list[int]
    ) -> Condition:
        if len(assumed) == len(flags):
            return ALWAYS if function.apply(op, assumed) else NEVER
        then, otherwise = (self._logic(op, function, flags, [*assumed, bit]) for bit in (1, 0))
        return choice(flags[len(assumed)], then, otherwise)

    def _compared(self, predicate: str, left: Operand, right: Operand) -> Condition:
        addresses = [self._address(left), self._address(right)]
        if addresses[0] or addresses[1]:
            return self.same_buffer(*addresses) if predicate == "eq" else self.new_unknown(murky=True)
        sides = [self._identity(left), self._identity(right)]
        key = predicate, *sides
        if key not in self._comparisons:
            open_ = [use.value for use, side in zip((left, right), sides, strict=True) if type(side) is tuple]
            inputs = frozenset(value for value in open_ if value and is_parameter(value))
            # No unsigned number is below 0.
            is_free = len(inputs) == len(open_) and not (predicate[0] == "u" and 0 in sides)
            self._comparisons[key] = self.new_unknown(inputs=inputs if is_free else frozenset())
        return self._comparisons[key]

    def _identity(self, use: Operand) -> Hashable:
        value, number = use.value, self.evaluation.number(use)
        if number is not None or value is None:
            return number
        if value.defining_op and value.op.has("ConstantLike"):
            return value.op.parsed
        return value, self._runs.get(value.block, 0)

    def _address(self, use: Operand) -> Pointer:
        op = use.value.defining_op if use.value else None
        source = op.operands[0].value if op and op.interface(TakesAddress) else None
        return self.pointers.get(source, ()) if source else ()

    def same_buffer(self, first: Pointer, second: Pointer) -> Condition:
        def cases() -> Iterable[Condition]:
            for ours in first:
                for theirs in second:
                    if ours.buffer is theirs.buffer:
                        yield both(ours.when, theirs.when)
                    elif _may_be(ours.buffer, theirs.buffer):
                        yield both(both(ours.when, theirs.when), self.new_unknown(murky=True))

        return any_of(cases()) if first and second else self.new_unknown(murky=True)


def _may_be(first: Buffer, second: Buffer) -> bool:
    if "unknown" in (first.origin.kind, second.origin.kind):
        return all(it.is_lost or not it.origin.is_allocated for it in (first, second))
    return not first.origin.is_allocated and not second.origin.is_allocated
