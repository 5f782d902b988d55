"""affine.for, affine.parallel and affine.if."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from mlir_lens.dialects.affine.maps import InlineMap, print_application, read_inputs, read_map
from mlir_lens.dialects.common.checks import check_else
from mlir_lens.dialects.common.clauses import optional_region
from mlir_lens.dialects.common.loops import print_iter_args, read_iter_args
from mlir_lens.interfaces.buffers import CarriedValues, YieldedResults
from mlir_lens.interfaces.control_flow import RegionFlow, nested_trips, trips
from mlir_lens.interfaces.indices import constant
from mlir_lens.interfaces.iter_args import IterArgs
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.verification import ContextChecks, RegionContract, checks
from mlir_lens.ir.affine import AffineExpr, Dim, Symbol, substitute
from mlir_lens.ir.attributes import (
    AffineMapAttr,
    ArrayAttr,
    Attribute,
    ElementsAttr,
    IntegerAttr,
    IntegerSetAttr,
    StringAttr,
    integers,
)
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import I32, INDEX, TensorType
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


def _read_induction_variable(parser: OpParser) -> Named:
    variable = parser.argument(INDEX)
    parser.optional_location()
    return variable


def _read_bound(parser: OpParser, side: str, keyword: str) -> None:
    """A value, a number, or an applied map. One with several results needs `keyword` before it."""
    combined = parser.accept(keyword)
    bound: Attribute
    if parser.at_use():
        bound, uses = AffineMapAttr(0, 1, [Symbol(0)]), [parser.use()]
    elif (number := parser.optional_integer()) is not None:
        bound, uses = AffineMapAttr(0, 0, [number]), []
    else:
        bound = read_map(parser) if parser.at_attribute() else parser.expected(f"the {side} bound")
        uses = read_inputs(parser, bound)
    if isinstance(bound, AffineMapAttr) and len(bound.results) > 1 and not combined:
        parser.fail(f"a {side} bound with several results needs '{keyword}' before it")
    parser.attributes[f"{side}BoundMap"] = bound
    parser.operands(f"{side}BoundOperands", uses, INDEX)


@syntax("affine.for")
def read_for(parser: OpParser) -> None:
    variable = _read_induction_variable(parser)
    parser.expect("=")
    _read_bound(parser, "lower", "max")
    parser.expect("to")
    _read_bound(parser, "upper", "min")
    step = parser.integer() if parser.accept("step") else 1
    if step < 0:
        parser.fail("the step cannot be negative")
    parser.attributes["step"] = IntegerAttr(step, INDEX)
    parser.region([variable, *read_iter_args(parser, "inits")])
    parser.attr_dict()


def _printed_bound(out: OpPrinter, side: str, keyword: str) -> str:
    bound, group = out.take(f"{side}BoundMap"), f"{side}BoundOperands"
    assert isinstance(bound, AffineMapAttr)
    if (
        out.spell(bound) == bound.text
        and (bound.dims, bound.results) == (0, (Symbol(0),))
        and bound.symbols == 1
    ):
        return out.uses(group)
    if len(bound.results) == 1 and isinstance(bound.results[0], int) and not out.names(group):
        return str(bound.results[0])
    return f"{keyword} " * (len(bound.results) > 1) + print_application(out, bound, group)


@prints("affine.for")
def print_for(out: OpPrinter) -> str:
    counter = out.argument() + out.location(out.op.regions[0].arguments[0])
    bounds = f"{_printed_bound(out, 'lower', 'max')} to {_printed_bound(out, 'upper', 'min')}"
    step = out.take("step")
    stride = f" step {step.value}" if isinstance(step, IntegerAttr) and step.value != 1 else ""
    return f" {counter} = {bounds}{stride}{print_iter_args(out, 'inits')} {REGION}{out.dictionary()}"


def _evaluated(bound: Attribute | None, inputs: Sequence[Operand]) -> list[int] | None:
    """The results of a map, if all of them are constant."""
    if not isinstance(bound, AffineMapAttr) or len(inputs) != bound.dims + bound.symbols:
        return None
    known: list[AffineExpr] = [Dim(0) if (n := constant(use)) is None else n for use in inputs]
    results = [substitute(result, known[: bound.dims], known[bound.dims :]) for result in bound.results]
    numbers = [result for result in results if isinstance(result, int)]
    return numbers if len(numbers) == len(results) else None


@implements("affine.for")
class For(RegionFlow, CarriedValues):
    def repeats(self, op: Operation) -> bool:
        return True

    def trip_count(self, op: Operation) -> int | None:
        lower = _evaluated(op.attributes.get("lowerBoundMap"), op.segment("lowerBoundOperands"))
        upper = _evaluated(op.attributes.get("upperBoundMap"), op.segment("upperBoundOperands"))
        step = op.attributes.get("step")
        if not (lower and upper and isinstance(step, IntegerAttr)):
            return None
        return trips(max(lower), min(upper), step.value)


@implements("affine.for")
class ForIterArgs(IterArgs):
    group = "inits"
    terminator = "affine.yield"

    def runs_at_all(self, op: Operation, builder: Builder) -> Value:
        def bound(side: str, op_name: str) -> Value:
            inputs, applied = (
                [*map(value_of, op.segment(f"{side}BoundOperands"))],
                op.attributes[f"{side}BoundMap"],
            )
            match applied.results if isinstance(applied, AffineMapAttr) else ():
                case [int(number)]:
                    return ops.index(builder, number)
                case [Symbol() | Dim()] if len(inputs) == 1:
                    return inputs[0]
            return builder.value(op_name, inputs, INDEX, {"map": applied}, name=side)

        return ops.compare(builder, "slt", bound("lower", "affine.max"), bound("upper", "affine.min"), "runs")


def _read_bounds(parser: OpParser, side: str, keyword: str, count: int) -> None:
    """`(%a, max(%b, 0))`: a group of expressions for each of `count` loops."""
    inline = InlineMap(parser)

    def group() -> list[AffineExpr]:
        inline.start_group()
        return parser.delimited("()", inline.expression) if parser.accept(keyword) else [inline.expression()]

    groups = parser.delimited("()", group)
    if len(groups) != count:
        parser.fail(f"{count} loops are given {len(groups)} {side} bounds")
    sizes = str([len(expressions) for expressions in groups])
    parser.attributes[f"{side}BoundsMap"] = inline.map_of([expr for listed in groups for expr in listed])
    parser.attributes[f"{side}BoundsGroups"] = ElementsAttr("dense", sizes, TensorType([count], I32))
    parser.operands("mapOperands", inline.uses, INDEX)


@syntax("affine.parallel")
def read_parallel(parser: OpParser) -> None:
    def step() -> int:
        expr = InlineMap(parser).expression()
        return expr if isinstance(expr, int) else parser.fail("a step has to be a constant")

    variables = parser.delimited("()", lambda: _read_induction_variable(parser))
    parser.expect("=")
    _read_bounds(parser, "lower", "max", len(variables))
    parser.expect("to")
    _read_bounds(parser, "upper", "min", len(variables))
    steps = parser.delimited("()", step) if parser.accept("step") else [1] * len(variables)
    parser.attributes["steps"] = ArrayAttr([IntegerAttr(size) for size in steps])
    reductions = parser.delimited("()", parser.string) if parser.accept("reduce") else []
    parser.attributes["reductions"] = ArrayAttr([StringAttr(kind) for kind in reductions])
    parser.results = parser.optional_arrow_types()
    parser.region(variables)
    parser.attr_dict()


def _grouped(op: Operation, side: str, inputs: Sequence[Operand], loops: int) -> list[list[int]] | None:
    """For each loop, the constants that its bound is the largest or smallest of."""
    numbers = _evaluated(op.attributes.get(f"{side}BoundsMap"), inputs)
    groups = op.attributes.get(f"{side}BoundsGroups")
    if numbers is None or not isinstance(groups, ElementsAttr):
        return None
    sizes = [int(word) for word in groups.body.strip("[]").replace(",", " ").split() if word.isdecimal()]
    # A splat gives one size for all loops.
    sizes = sizes * loops if len(sizes) == 1 else sizes
    if len(sizes) != loops or sum(sizes) != len(numbers) or 0 in sizes:
        return None
    return [numbers[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


@implements("affine.parallel")
class Parallel(RegionFlow):
    def repeats(self, op: Operation) -> bool:
        return True

    def is_parallel(self, op: Operation) -> bool:
        return True

    def trip_count(self, op: Operation) -> int | None:
        lower_map, steps = op.attributes.get("lowerBoundsMap"), integers(op.attributes.get("steps"))
        split = lower_map.dims + lower_map.symbols if isinstance(lower_map, AffineMapAttr) else 0
        lower = _grouped(op, "lower", op.operands[:split], len(steps))
        upper = _grouped(op, "upper", op.operands[split:], len(steps))
        if lower is None or upper is None:
            return None
        counts = [trips(*loop) for loop in zip(map(max, lower), map(min, upper), steps, strict=True)]
        return nested_trips(counts)


@syntax("affine.if")
def read_if(parser: OpParser) -> None:
    condition = parser.attributes["condition"] = read_map(parser, IntegerSetAttr)
    parser.operands(parser.definition.operands[0].name, read_inputs(parser, condition), INDEX)
    parser.results = parser.optional_arrow_types()
    parser.region()
    optional_region(parser, "else")
    parser.attr_dict()


@prints("affine.if")
def print_if(out: OpPrinter) -> str:
    condition = print_application(out, out.take("condition"), next(iter(out.op.operands)))
    return (
        f" {condition}{out.arrow_types()} {' else '.join([REGION] * len(out.op.regions))}{out.dictionary()}"
    )


@implements("affine.if")
class If(RegionFlow, YieldedResults):
    branches = True


implements("affine.for", "affine.parallel", "affine.if")(RegionContract)
checks("affine.if", kind=ContextChecks)(check_else)
