"""`linalg.transpose` and `linalg.broadcast`."""

from collections.abc import Iterator

from mlir_lens.dialects.common.checks import permutation_faults, same_elements
from mlir_lens.dialects.linalg.structured import (
    Elementwise,
    dimension_faults,
    print_ins_and_outs,
    print_numbers,
    read_with_tensor_results,
)
from mlir_lens.interfaces.required import ranked
from mlir_lens.interfaces.verification import checks
from mlir_lens.ir.attributes import integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.rewrite.printing.printer import OpPrinter, prints
from mlir_lens.syntax.parser import OpParser, syntax


@syntax("linalg.transpose", "linalg.broadcast")
def read_rearrangement(parser: OpParser) -> None:
    read_with_tensor_results(parser, parser.definition.attributes[0].name)
    parser.attr_dict()


@prints("linalg.transpose", "linalg.broadcast")
def print_rearrangement(out: OpPrinter) -> str:
    numbers = print_numbers(out, out.op.definition.attributes[0].name)
    return f"{print_ins_and_outs(out)}{numbers}{out.dictionary()}"


@implements("linalg.transpose", "linalg.broadcast")
class Rearrangement(Elementwise):
    destination = "init"

    def is_indexed_plainly(self, operand: Operand) -> bool:
        order = integers(operand.op.attributes.get("permutation"))
        return order == sorted(order) and not integers(operand.op.attributes.get("dimensions"))


@checks("linalg.transpose")
def check_transpose(op: Operation) -> Iterator[str]:
    source, init = ranked(op.operand("input")), ranked(op.operand("init"))
    yield from same_elements(source, init)
    yield from permutation_faults(integers(op.attribute("permutation")), source, init)


@checks("linalg.broadcast")
def check_broadcast(op: Operation) -> Iterator[str]:
    return dimension_faults(op, ranked(op.operands[1]), ranked(op.operands[0]))
