"""`scf.for` and `scf.while`, and the terminators that carry values around them."""

from collections.abc import Iterator, Sequence

from mlir_lens.interfaces.bufferizable import (
    Access,
    Bufferizable,
    Decisions,
    Facts,
    Link,
    Refusal,
    TypeView,
    common_type,
    value_of,
)
from mlir_lens.interfaces.buffers import CarriedValues, Handover, HandsOver, pairwise_handovers
from mlir_lens.interfaces.control_flow import CountedLoop, RegionFlow, trips
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.interfaces.verification import RegionContract, Types, types_of
from mlir_lens.ir.attributes import UNIT
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.shapes import Named
from mlir_lens.ir.types import INDEX, MemRefType, Type
from mlir_lens.syntax.parser import OpParser, Use, syntax

YIELD_NOT_EQUIVALENT = "yield-not-equivalent"


def read_assignments(parser: OpParser) -> list[tuple[Use, Use]]:
    """`(%argument = %initial, …)`."""

    def assignment() -> tuple[Use, Use]:
        argument = parser.use("argument")
        parser.expect("=")
        return argument, parser.use()

    return parser.delimited("()", assignment)


def bind_assignments(
    parser: OpParser, group: str, pairs: list[tuple[Use, Use]], types: Sequence[Type]
) -> list[Named]:
    if len(pairs) != len(types):
        parser.fail(f"{len(pairs)} values are carried around the loop, but {len(types)} types are given")
    parser.operands(group, [initial for _, initial in pairs], types)
    return [Named(argument, type_) for (argument, _), type_ in zip(pairs, types, strict=True)]


@syntax("scf.for")
def read_for(parser: OpParser) -> None:
    if parser.accept("unsigned"):
        parser.attributes["unsignedCmp"] = UNIT
    counter = parser.use("argument")
    bounds = {}
    for word, group in (("=", "lowerBound"), ("to", "upperBound"), ("step", "step")):
        parser.expect(word)
        bounds[group] = parser.use()
    pairs: list[tuple[Use, Use]] = []
    types: list[Type] = []
    if parser.accept("iter_args"):
        pairs = read_assignments(parser)
        parser.expect("->")
        types = parser.result_types()
    carried = bind_assignments(parser, "initArgs", pairs, types)
    counter_type = parser.type() if parser.accept(":") else INDEX
    for group, use in bounds.items():
        parser.operand(group, use, counter_type)
    parser.results = types
    parser.region([Named(counter, counter_type), *carried])
    parser.attr_dict()


@syntax("scf.while")
def read_while(parser: OpParser) -> None:
    pairs = read_assignments(parser) if parser.peek("(") else []
    parser.expect(":")
    signature = parser.function_type()
    parser.results = signature.results
    parser.region(bind_assignments(parser, "inits", pairs, signature.inputs))
    parser.expect("do")
    parser.region()
    parser.attr_dict_with_keyword()


def passed_on(region: Region) -> Sequence[Operand]:
    """What the region's terminator hands on: all its operands but a condition."""
    terminator = region.blocks[0].terminator
    if terminator is None:
        raise LookupError("the region has no terminator")
    return terminator.operands[len(terminator.segment("condition")) :]


def _carried_type(argument: Value, initial: Operand, yielded: Operand, view: TypeView) -> MemRefType:
    first = view.of(initial)
    if view.keeps_type(argument, yielded):
        return first
    return common_type(argument, [first, view.assuming(argument, first, lambda: view.of(yielded))])


def _mismatch(argument: Value, initial: Operand, yielded: Operand, view: TypeView) -> str | None:
    if view.of(initial) == view.of_value(argument):
        return None
    return (
        f"the loop starts {argument.name} as {initial.name} but yields {yielded.name}, whose layout differs"
    )


def _require_equivalent(argument: Value, passed: Operand, decisions: Decisions) -> None:
    if decisions.facts.options.allow_return_allocs_from_loops or not decisions.is_analysed(passed.op):
        return
    if passed.is_tensor and decisions.representative(value_of(passed)) is not decisions.representative(
        argument
    ):
        message = (
            f"{passed.name} is not the buffer of {argument.name}, and a loop has to pass on the buffer that it "
            "was given unless allow-return-allocs-from-loops is set"
        )
        raise Refusal(passed.op, message, passed, YIELD_NOT_EQUIVALENT)


class _Loop(Bufferizable, RegionFlow):
    def repeats(self, op: Operation) -> bool:
        return True

    def read_only_reason(self, value: Value) -> None:
        return None


@implements("scf.for")
class For(_Loop, CarriedValues, CountedLoop):
    def steps(self, op: Operation) -> Sequence[Operand]:
        return op.segment("step")

    def trip_count(self, op: Operation) -> int | None:
        numbers, type_ = [*map(constant, op.operands[:3])], op.operands[0].type
        # A literal that sets the sign bit stands for another number than it spells.
        limit = 2 ** ((type_ and type_.bits or 64) - 1)
        lowest = 0 if "unsignedCmp" in op.attributes else -limit
        return trips(*(n if n is not None and lowest <= n < limit else None for n in numbers))

    def _carried(self, op: Operation, number: int) -> tuple[Value, Operand, Operand]:
        return op.regions[0].arguments[number + 1], op.operands[number + 3], passed_on(op.regions[0])[number]

    def access(self, operand: Operand, facts: Facts) -> Access:
        op = operand.op
        argument, _, yielded = self._carried(op, operand.index - 3)
        lower, upper = map(constant, op.operands[:2])
        may_not_run = lower is None or upper is None or upper <= lower
        link = Link(operand, op.results[operand.index - 3], provided=((argument, value_of(yielded)),))
        return Access(may_not_run or facts.is_read(argument), True, (link,))

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        carried = self._carried(value.op, value.index - value.is_argument)
        return _carried_type(*carried, view) if value.is_argument else view.made(carried[0])

    def same_type_as(self, result: Value, view: TypeView) -> Operand | None:
        argument, initial, yielded = self._carried(result.op, result.index)
        return initial if view.keeps_type(argument, yielded) else None

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return view.made(operand.op.results[operand.index - 3])

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        return _mismatch(*self._carried(value.op, value.index - value.is_argument), view)

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand:
        return self._carried(value.op, value.index - value.is_argument)[1]

    def forced_copy(self, operand: Operand, decisions: Decisions) -> str | None:
        body, yielded = operand.op.block.region, value_of(operand)
        argument = body.arguments[operand.index + 1]
        for alias in () if decisions.has_own_copy(yielded) else decisions.aliases(yielded):
            if alias is not argument and not body.contains(alias.op):
                return (
                    f"the loop may not yield a buffer other than its own, and it may be that of {alias.name}"
                )
        return None

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for number in range(len(op.results)):
            argument, _, yielded = self._carried(op, number)
            _require_equivalent(argument, yielded, decisions)


@implements("scf.while")
class While(_Loop, HandsOver):
    def handovers(self, op: Operation) -> Iterator[Handover]:
        before, after = op.regions[0], op.regions[1]
        for given in (op.operands, passed_on(after)):
            yield from pairwise_handovers(given, before.arguments)
        for receivers in (after.arguments, op.results):
            yield from pairwise_handovers(passed_on(before), receivers)

    def _pairs(self, op: Operation, number: int) -> tuple[tuple[Value, Value], ...] | None:
        """Each region's argument and what it passes on, unless they do not line up."""
        pairs = []
        for region in op.regions:
            passed = passed_on(region)
            if number >= min(len(passed), len(region.arguments)):
                return None
            pairs.append((region.arguments[number], value_of(passed[number])))
        return tuple(pairs)

    def access(self, operand: Operand, facts: Facts) -> Access:
        results = operand.op.results
        if operand.index >= len(results) or results[operand.index].type != operand.type:
            return Access(True, True)
        pairs = self._pairs(operand.op, operand.index)
        return Access(
            True, True, (Link(operand, results[operand.index], bool(pairs), bool(pairs), pairs or ()),)
        )

    def _carried(self, argument: Value) -> tuple[Value, Operand, Operand]:
        op = argument.op
        return argument, op.operands[argument.index], passed_on(op.regions[1])[argument.index]

    def _starts_a_round(self, value: Value) -> bool:
        return value.is_argument and value.block.region.index == 0

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        if self._starts_a_round(value):
            return _carried_type(*self._carried(value), view)
        return view.of(self.inherits_layout_from(value, view.facts))

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return view.of_value(operand.op.regions[0].arguments[operand.index])

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        return _mismatch(*self._carried(value), view) if self._starts_a_round(value) else None

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand:
        return (value.op.operands if self._starts_a_round(value) else passed_on(value.op.regions[0]))[
            value.index
        ]

    def forced_copy(self, operand: Operand, decisions: Decisions) -> str | None:
        if operand.op.block.region.index:
            return None
        pairs = self._pairs(operand.op.block.region.op, operand.index - 1)
        if pairs and all(decisions.representative(a) is decisions.representative(b) for a, b in pairs):
            return None
        return "the loop does not pass on the buffer that it was given"

    def verify(self, op: Operation, decisions: Decisions) -> None:
        for region in op.regions if decisions.is_analysed(op) else ():
            for number, passed in enumerate(passed_on(region)):
                if number < len(region.arguments):
                    _require_equivalent(region.arguments[number], passed, decisions)
                elif passed.is_tensor and not decisions.facts.options.allow_return_allocs_from_loops:
                    raise Refusal(passed.op, f"{passed.name} matches no argument of its region", passed)


@implements("scf.condition")
class Condition(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(reads=True, pinned=True)


implements("scf.for", "scf.while", "scf.condition")(Rewrite)


@implements("scf.for")
class ForBody(RegionContract):
    def entry_types(self, region: Region) -> Types:
        return [region.op.operands[0].type, *types_of(region.op.results)]


@implements("scf.while")
class WhileRegions(RegionContract):
    """The first region takes the operands and gives the results, and the second does the reverse."""

    counterpart = "carried value"

    def terminator(self, region: Region) -> str:
        return "scf.yield" if region.index else "scf.condition"

    def entry_types(self, region: Region) -> Types:
        return types_of(region.op.results if region.index else region.op.operands)

    def yielded_types(self, region: Region) -> Types:
        return types_of(region.op.operands if region.index else region.op.results)

    def yielded(self, terminator: Operation) -> Sequence[Operand]:
        return passed_on(terminator.block.region)
