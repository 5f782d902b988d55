"""Branches between blocks, and the comparisons that steer them."""

from collections.abc import Sequence

from mlir_lens.dialects.cf import ConditionalJump, Jump, Switch
from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.ir.attributes import DenseArrayAttr, ElementsAttr, integers
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.type_rules import i1_of_same_shape
from mlir_lens.ir.types import I32, VectorType
from mlir_lens.syntax.formats.attribute_forms import read_attribute
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

implements("llvm.br")(Jump)
implements("llvm.cond_br")(ConditionalJump)
implements("llvm.switch")(Switch)


def read_successor(parser: OpParser, group: str) -> int:
    """`^block(%a, %b : type, type)`, where the parentheses are optional. Gives the number of operands."""
    parser.successor()
    if not parser.accept("("):
        return 0
    count = len(parser.typed_operands(group))
    parser.expect(")")
    return count


@directive("SwitchOpCases", "llvm")
def switch_cases(
    parser: OpParser, value: Slot, case_values: Slot, _: Slot, operands: Slot, *__: Slot
) -> None:
    def case() -> tuple[int, int]:
        number = parser.integer()
        parser.expect(":")
        return number, read_successor(parser, operands.name)

    cases = parser.delimited("[]", case)
    parser.attributes["case_operand_segments"] = DenseArrayAttr([count for _, count in cases], I32)
    if cases and (element := value.types[0]):
        numbers = str([number for number, _ in cases])
        case_values.attribute = ElementsAttr("dense", numbers, VectorType([len(cases)], element))


@directive("IndirectBrOpSucessors", "llvm")
def indirect_targets(parser: OpParser, _address: Slot, _blocks: Slot, operands: Slot, _types: Slot) -> None:
    counts = parser.delimited("[]", lambda: read_successor(parser, operands.name))
    parser.attributes["indbr_operand_segments"] = DenseArrayAttr(counts, I32)


@implements("llvm.indirectbr")
class IndirectJump(Branch):
    def forwarded(self, op: Operation, successor: int) -> Sequence[Operand]:
        sizes = integers(op.attributes.get("indbr_operand_segments"))
        return op.segment("succOperands")[sum(sizes[:successor]) : sum(sizes[: successor + 1])]


@syntax("llvm.icmp", "llvm.fcmp")
def read_comparison(parser: OpParser) -> None:
    if not parser.peek('"'):
        parser.expected("a predicate in quotes")
    parser.attributes["predicate"] = read_attribute(parser, parser.definition.attributes[0])
    lhs = parser.use()
    parser.expect(",")
    rhs = parser.use()
    parser.attr_dict()
    parser.expect(":")
    compared = parser.type()
    parser.operand("lhs", lhs, compared)
    parser.operand("rhs", rhs, compared)
    parser.results = [i1_of_same_shape(compared)]
