"""`scf.forall` and `scf.parallel`."""

from mlir_lens.dialects.common.directives import read_index_list
from mlir_lens.dialects.common.loops import RANGE_PARTS, Bindings, bind, read_bindings
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, TypeView
from mlir_lens.interfaces.control_flow import CountedLoop, RegionFlow, nested_trips, trips
from mlir_lens.interfaces.indices import Mixed, constant, mixed
from mlir_lens.interfaces.rewriting import InPlace, Rewrite, Writer
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.attributes import DenseArrayAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import INDEX, MemRefType
from mlir_lens.rewrite.printing.declarative import index_list
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax

_BOUNDS = ("LowerBound", "UpperBound", "Step")


@syntax("scf.forall")
def read_forall(parser: OpParser) -> None:
    counters = parser.delimited("()", lambda: parser.argument(INDEX))
    spelled = (
        {"in": "UpperBound"} if parser.peek("in") else dict(zip(("=", "to", "step"), _BOUNDS, strict=True))
    )
    parser.attributes["staticLowerBound"] = DenseArrayAttr([0] * len(counters))
    parser.attributes["staticStep"] = DenseArrayAttr([1] * len(counters))
    for word, bound in spelled.items():
        parser.expect(word)
        uses, numbers = read_index_list(parser, "()")
        if len(numbers.values) != len(counters):
            parser.fail(f"expected {len(counters)} bounds, one for each loop counter")
        parser.attributes[f"static{bound}"] = numbers
        parser.operands(f"dynamic{bound}", uses, INDEX)
    shared = read_bindings(parser) if parser.accept("shared_outs") else Bindings()
    parser.results = types = parser.optional_arrow_types()
    parser.region([*counters, *bind(parser, "outputs", shared, types)])
    parser.attr_dict()


@prints("scf.forall")
def print_forall(out: OpPrinter) -> str:
    lower, upper, steps = (index_list(out, f"dynamic{bound}", f"static{bound}") for bound in _BOUNDS)
    counters = [out.argument() for _ in integers(out.op.attributes["staticStep"])]
    is_normalized = {*lower.split(", ")} <= {"0", ""} and {*steps.split(", ")} <= {"1", ""}
    bounds = f"in ({upper})" if is_normalized else f"= ({lower}) to ({upper}) step ({steps})"
    shared = f" shared_outs{out.bindings('outputs')}" if out.op.results else ""
    return f" ({', '.join(counters)}) {bounds}{shared}{out.arrow_types(True)} {REGION}{out.dictionary()}"


class _ParallelLoop(RegionFlow):
    def bounds(self, op: Operation) -> list[list[Mixed]]:
        raise NotImplementedError

    def _counts(self, op: Operation) -> list[int | None]:
        return [trips(*map(constant, limits)) for limits in zip(*self.bounds(op), strict=False)]

    def repeats(self, op: Operation) -> bool:
        return any(count is None or count > 1 for count in self._counts(op))

    def is_parallel(self, op: Operation) -> bool:
        return self.repeats(op)

    def trip_count(self, op: Operation) -> int | None:
        return nested_trips(self._counts(op))


@implements("scf.forall")
class Forall(DestinationStyle, _ParallelLoop, CountedLoop, InPlace):
    destination = "outputs"

    def bounds(self, op: Operation) -> list[list[Mixed]]:
        return [mixed(op, f"static{bound}", f"dynamic{bound}") for bound in _BOUNDS]

    def steps(self, op: Operation) -> list[Mixed]:
        return self.bounds(op)[-1]

    def read_only_reason(self, value: Value) -> None:
        return None

    def forwarded(self, result: Value) -> Operand:
        """Also for the shared outputs, which are the last of the region's arguments."""
        return result.op.segment("outputs")[
            result.index - len(result.op.regions[0].arguments) * result.is_argument
        ]

    def inherits_layout_from(self, value: Value, facts: Facts) -> Operand:
        return self.forwarded(value)

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return view.of(self.forwarded(value))

    def update(self, op: Operation, out: Writer) -> None:
        body, shared = op.regions[0].blocks[0], len(op.results)
        bounds = {f"dynamic{it}": [*map(out.scalar, op.segment(f"dynamic{it}"))] for it in _BOUNDS}
        out.keep(
            has_results=False, operands={**bounds, "outputs": []}, arguments={body: body.arguments[:-shared]}
        )
        for argument in body.arguments[-shared:]:
            out.bind(argument, out.buffer(self.written_operand(argument)))


@implements("scf.forall")
class ForallBody(RegionContract):
    def terminator(self, region: Region) -> str:
        return "scf.forall.in_parallel"

    def yielded_types(self, region: Region) -> None:
        return None


@syntax("scf.forall.in_parallel")
def read_in_parallel(parser: OpParser) -> None:
    parser.region()
    parser.attr_dict()


@implements("scf.forall.in_parallel")
class InParallel(Bufferizable, Rewrite):
    admits_new_ops = False

    def applies_without_tensor_values(self, op: Operation) -> bool:
        emptied = any(use.is_tensor for inner in op.children for use in inner.operands)
        return op.parsed.generic and emptied and not op.regions[0].blocks[0].label

    def write(self, op: Operation, out: Writer) -> None:
        out.keep(arguments={op.regions[0].blocks[0]: ()})


@syntax("scf.parallel")
def read_parallel(parser: OpParser) -> None:
    counters = parser.delimited("()", lambda: parser.argument(INDEX))
    for word, group in RANGE_PARTS:
        parser.expect(word)
        parser.operands(group, parser.uses_in("()"), [INDEX] * len(counters))
    initial = parser.uses_in("()") if parser.accept("init") else []
    parser.results = types = parser.optional_arrow_types()
    parser.operands("initVals", initial, types)
    parser.region(counters)
    parser.attr_dict()


@implements("scf.parallel")
class Parallel(_ParallelLoop):
    def bounds(self, op: Operation) -> list[list[Mixed]]:
        return [[*op.segment(name)] for _, name in RANGE_PARTS]


@implements("scf.parallel")
class ParallelBody(RegionContract):
    def terminator(self, region: Region) -> str:
        return "scf.reduce"


@implements("scf.reduce")
class Reduction(RegionContract):
    counterpart = "reduced value"

    def terminator(self, region: Region) -> str:
        return "scf.reduce.return"

    def entry_types(self, region: Region) -> Types:
        return [region.op.operands[region.index].type] * 2

    def yielded_types(self, region: Region) -> Types:
        return [region.op.operands[region.index].type]
