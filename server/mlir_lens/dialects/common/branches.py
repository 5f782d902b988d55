"""Branches between blocks: their syntax, and what they pass to each successor."""

from collections.abc import Sequence

from mlir_lens.dialects.common.clauses import read_operands_in_parentheses
from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.ir.attributes import DenseArrayAttr, ElementsAttr, integers
from mlir_lens.ir.interface import attach, implementations_of
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.types import I32, VectorType
from mlir_lens.syntax.formats.hooks import Slot
from mlir_lens.syntax.parser import OpParser


class _Forwarding(Branch):
    def __init__(self, groups: Sequence[str], sizes_in: str) -> None:
        self._groups = groups
        self._sizes_in = sizes_in

    def forwarded(self, op: Operation, successor: int) -> Sequence[Operand]:
        last = len(self._groups) - 1
        if successor < last or not self._sizes_in:
            return op.segment(self._groups[min(successor, last)])
        sizes, case = integers(op.attributes.get(self._sizes_in)), successor - last
        return op.segment(self._groups[last])[sum(sizes[:case]) : sum(sizes[: case + 1])]


def forwards(op_name: str, *groups: str, sizes_in: str = "") -> None:
    """The op passes each group of operands to the successor at that place.

    With `sizes_in`, that attribute divides the last group among all the remaining successors.
    """
    attach(_Forwarding(groups, sizes_in), implementations_of(op_name))


def read_successor(parser: OpParser, group: str) -> int:
    """`^block(%a, %b : type, type)`, where the parentheses are optional. Gives the number of operands."""
    parser.successor()
    return len(read_operands_in_parentheses(parser, group)) if parser.peek("(") else 0


def read_case(parser: OpParser, operands: Slot) -> tuple[int, int]:
    """`4: ^block(…)`. Gives the number, and how many operands it passes."""
    number = parser.integer()
    parser.expect(":")
    return number, read_successor(parser, operands.name)


def keep_cases(parser: OpParser, cases: Sequence[tuple[int, int]], flag: Slot, values: Slot) -> None:
    parser.attributes["case_operand_segments"] = DenseArrayAttr([count for _, count in cases], I32)
    if cases and (element := flag.types[0]):
        numbers = str([number for number, _ in cases])
        values.attribute = ElementsAttr("dense", numbers, VectorType([len(cases)], element))


def read_switch_destinations(
    parser: OpParser,
    flag: Slot,
    _default: Slot,
    default_operands: Slot,
    _default_types: Slot,
    values: Slot,
    _cases: Slot,
    operands: Slot,
    _types: Slot,
) -> None:
    parser.expect("default", ":")
    read_successor(parser, default_operands.name)
    cases = parser.separated(lambda: read_case(parser, operands)) if parser.accept(",") else []
    keep_cases(parser, cases, flag, values)
