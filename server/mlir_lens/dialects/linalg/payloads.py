"""The ops that spell out their payload, and those that stand in one."""

from collections.abc import Iterator, Sequence

from mlir_lens.dialects.common.indexing_maps import check_loop_attributes
from mlir_lens.dialects.linalg.indexing import check_indexing
from mlir_lens.dialects.linalg.structured import (
    Elementwise,
    Structured,
    check_results,
    dimension_faults,
    outputs_of,
    print_ins_and_outs,
    print_numbers,
    read_ins_and_outs,
    read_with_tensor_results,
)
from mlir_lens.interfaces.required import ranked, stated
from mlir_lens.interfaces.verification import ContextChecks, RegionContract, Types, checks
from mlir_lens.ir.attributes import ArrayAttr, IntegerAttr, StringAttr, keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Region
from mlir_lens.ir.types import DialectType, MemRefType, TensorType
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax
from mlir_lens.text.display import counted


@syntax("linalg.generic")
def read_generic(parser: OpParser) -> None:
    parser.attributes.update(getattr(parser.attribute(), "entries", {}))
    read_ins_and_outs(parser)
    parser.attr_dict_with_keyword("attrs", "=")
    parser.region()
    parser.results = parser.optional_arrow_types()


@prints("linalg.generic")
def print_generic(out: OpPrinter) -> str:
    traits = out.dictionary(only=[declared.name for declared in out.op.definition.attributes])
    return f"{traits}{print_ins_and_outs(out)}{out.dictionary('attrs = ')} {REGION}{out.arrow_types()}"


@implements("linalg.generic")
class Generic(Elementwise):
    def is_elementwise(self, read: Operand, write: Operand) -> bool:
        loops = read.op.attribute("iterator_types")
        parallel = isinstance(loops, ArrayAttr) and all(
            keyword_of(loop) == "parallel" for loop in loops.items
        )
        return parallel and super().is_elementwise(read, write)


checks("linalg.generic")(check_loop_attributes)
checks("linalg.generic")(check_indexing)
checks("linalg.generic")(check_results)


@syntax("linalg.map", "linalg.reduce")
def read_with_payload(parser: OpParser) -> None:
    """The payload is one op's name in braces, or a region with its arguments before it."""
    short = parser.accept("{")
    if short:
        parser.attributes["payload"] = StringAttr(parser.keyword())
        parser.dictionary()
        parser.expect("}")
    read_with_tensor_results(parser, "dimensions" if parser.definition.name == "linalg.reduce" else None)
    parser.attr_dict()
    if not short:
        parser.region(parser.delimited("()", parser.typed_argument))


@prints("linalg.map", "linalg.reduce")
def print_with_payload(out: OpPrinter) -> str:
    if not out.op.regions:
        raise Declined(f"{out.op.definition.name} in its short form cannot be edited in this way.")
    dimensions = print_numbers(out, "dimensions") if out.op.definition.name == "linalg.reduce" else ""
    arguments = ", ".join(map(out.typed_argument, out.op.regions[0].arguments))
    return f"{print_ins_and_outs(out)}{dimensions}{out.dictionary()} ({arguments}) {REGION}"


@implements("linalg.map")
class Map(Elementwise):
    destination = "init"

    def reads(self, operand: Operand) -> bool:
        return operand.role != self.destination and super().reads(operand)


@checks("linalg.map", kind=ContextChecks)
def check_map(op: Operation) -> Iterator[str]:
    *inputs, init = map(ranked, op.operands)
    for other in inputs:
        if other.shape != init.shape:
            yield f"needs operands of one shape, but has {other} and {init}"


@implements("linalg.reduce")
class Reduce(Structured):
    destination = "inits"


@checks("linalg.reduce")
def check_reduce(op: Operation) -> Iterator[str]:
    return dimension_faults(op, ranked(op.operands[0]), ranked(op.operands[-1]))


def _elements(operands: Sequence[Operand]) -> Types:
    """A vector is passed whole, and a dialect's type may or may not be shaped."""
    types = [*map(stated, operands)]
    return [
        None if isinstance(it, DialectType) else it.element if isinstance(it, TensorType | MemRefType) else it
        for it in types
    ]


@implements("linalg.generic", "linalg.reduce", "linalg.map")
class Payload(RegionContract):
    counterpart = "output element"
    adds_terminator = False

    def entry_types(self, region: Region) -> Types:
        op = region.op
        # Up to MLIR 21, the payload of linalg.map has no argument for the init.
        is_old = op.name == "linalg.map" and len(region.arguments) == len(op.operands) - 1
        return _elements(op.operands[: len(op.operands) - is_old])

    def yielded_types(self, region: Region) -> Types:
        return _elements(outputs_of(region.op))


@syntax("linalg.yield")
def read_yield(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    if uses:
        parser.expect(":")
        parser.operands("values", uses, parser.types())


@prints("linalg.yield")
def print_yield(out: OpPrinter) -> str:
    values = out.op.flat_operands
    return f" {out.all_uses()}{out.dictionary()} : {out.types(values)}" if values else out.dictionary()


@checks("linalg.yield", "linalg.index", kind=ContextChecks)
def check_in_payload(op: Operation) -> Iterator[str]:
    parent = op.block.region.op
    if parent.parsed.understood and parent.parsed.definition and not parent.has("LinalgStructuredInterface"):
        yield f"belongs directly in the payload of a linalg op, not in '{parent.name}'"
    loops, wanted = parent.attributes.get("iterator_types"), op.attributes.get("dim")
    if isinstance(loops, ArrayAttr) and isinstance(wanted, IntegerAttr) and wanted.value >= len(loops.items):
        yield f"asks for loop {wanted.value}, but '{parent.name}' has {counted(len(loops.items), 'loop')}"
