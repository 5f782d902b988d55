"""Ops that compute an index from a map."""

from collections.abc import Iterator

from mlir_lens.dialects.affine.maps import print_application, read_inputs, read_map
from mlir_lens.interfaces.indices import AtMost, Formula, IndexFormula
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import AffineMapAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("affine.apply", "affine.min", "affine.max")
def read_application(parser: OpParser) -> None:
    applied = parser.attributes["map"] = read_map(parser)
    parser.operands(parser.definition.operands[0].name, read_inputs(parser, applied), INDEX)
    parser.attr_dict()
    parser.results = [INDEX]


@prints("affine.apply", "affine.min", "affine.max")
def print_applied_map(out: OpPrinter) -> str:
    return f" {print_application(out, out.take('map'), next(iter(out.op.operands)))}{out.dictionary()}"


@implements("affine.apply")
class Apply(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        applied = op.attributes.get("map")
        if not isinstance(applied, AffineMapAttr) or len(applied.results) != 1:
            return None
        fits = len(op.operands) == applied.dims + applied.symbols
        return Formula(applied.results[0], op.operands, applied.dims) if fits else None


@implements("affine.min")
class Minimum(AtMost):
    def bounds(self, op: Operation) -> list[Formula]:
        applied = op.attributes.get("map")
        if not isinstance(applied, AffineMapAttr):
            return []
        return [Formula(result, op.operands, applied.dims) for result in applied.results]


@checks("affine.apply")
def check_one_result(op: Operation) -> Iterator[str]:
    if isinstance(applied := op.attribute("map"), AffineMapAttr) and len(applied.results) != 1:
        yield f"needs a map with one result, not {len(applied.results)}"
