"""Branches between blocks, and the comparisons that steer them."""

from mlir_lens.dialects.common.branches import forwards, keep_cases, read_case, read_successor
from mlir_lens.ir.attributes import DenseArrayAttr
from mlir_lens.ir.type_rules import i1_of_same_shape
from mlir_lens.ir.types import I32
from mlir_lens.syntax.formats.attribute_forms import read_attribute
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, syntax

forwards("llvm.br", "destOperands")
forwards("llvm.cond_br", "trueDestOperands", "falseDestOperands")
forwards("llvm.switch", "defaultOperands", "caseOperands", sizes_in="case_operand_segments")
forwards("llvm.indirectbr", "succOperands", sizes_in="indbr_operand_segments")


@directive("SwitchOpCases", "llvm")
def switch_cases(
    parser: OpParser, value: Slot, case_values: Slot, _: Slot, operands: Slot, *__: Slot
) -> None:
    keep_cases(parser, parser.delimited("[]", lambda: read_case(parser, operands)), value, case_values)


@directive("IndirectBrOpSucessors", "llvm")
def indirect_targets(parser: OpParser, _address: Slot, _blocks: Slot, operands: Slot, _types: Slot) -> None:
    counts = parser.delimited("[]", lambda: read_successor(parser, operands.name))
    parser.attributes["indbr_operand_segments"] = DenseArrayAttr(counts, I32)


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
