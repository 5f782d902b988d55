"""`scf.forall` and `scf.parallel`."""

from mlir_lens.dialects.common.directives import read_index_list
from mlir_lens.dialects.common.loops import RANGE_PARTS, Bindings, bind, read_bindings
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, TypeView
from mlir_lens.interfaces.control_flow import CountedLoop, RegionFlow, nested_trips, trips
from mlir_lens.interfaces.indices import Mixed, constant, mixed
from mlir_lens.interfaces.rewriting import InPlace, Rewrite, Writer
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.interfaces.verification import RegionContract, Types
from mlir_lens.ir.attributes import DenseArrayAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import I32, INDEX, MemRefType
from mlir_lens.syntax.entries import with_value
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.syntax.pieces import (
    Piece,
    Pieces,
    find,
    find_kind,
    label_pieces,
    pieces_of,
    without,
    without_rest_of_list,
    without_results,
)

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


def _without_shared_outputs(op: Operation, pieces: Pieces) -> Pieces:
    pieces = without_results(op, pieces)
    if not op.shape.generic:
        start = find(pieces, "shared_outs")
        return without(pieces, start, find(pieces, ")", start) + 1)
    pieces = without_rest_of_list(pieces, find_kind(pieces, "tensor")[0])
    pieces = without_rest_of_list(pieces, find_kind(pieces, "use")[-len(op.results)])
    sizes = DenseArrayAttr([*(len(op.segment(f"dynamic{bound}")) for bound in _BOUNDS), 0], I32).text
    return [
        Piece(it.kind, with_value(it.text, "operandSegmentSizes", sizes)) if it.kind == "attribute" else it
        for it in pieces
    ]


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
        out.keep(pieces_of(op, _without_shared_outputs))
        body, shared = op.regions[0].blocks[0], len(op.results)
        for argument in body.arguments[-shared:]:
            out.bind(argument, out.buffer(self.written_operand(argument)))
        if op.shape.generic:
            label = label_pieces(body)
            out.relabel(body, without_rest_of_list(label, find_kind(label, "argument")[-shared]))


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
        return op.shape.generic and emptied and not op.regions[0].blocks[0].label

    def write(self, op: Operation, out: Writer) -> None:
        # In generic form, an empty block exists only if it has a label.
        out.relabel(op.regions[0].blocks[0], (), ["^bb0:"])
        out.keep()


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
