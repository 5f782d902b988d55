"""The arith ops that handle tensors, or that compute indices."""

from mlir_lens.interfaces.bufferizable import (
    Access,
    Bufferizable,
    Decisions,
    Facts,
    Link,
    Refusal,
    TypeView,
    View,
    common_type,
    default_space,
    tensor_type,
)
from mlir_lens.interfaces.indices import Formula, IndexFormula
from mlir_lens.ir import layouts
from mlir_lens.ir.affine import Dim, combine
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import I1, INDEX, MemRefType
from mlir_lens.syntax.parser import OpParser, syntax


@implements("arith.constant")
class Constant(Bufferizable):
    def read_only_reason(self, value: Value) -> str:
        return "is a constant"

    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        tensor = tensor_type(value)
        return layouts.identity(tensor, default_space(view.facts.options, tensor, value.op))


@implements("arith.index_cast")
class IndexCast(View):
    def buffer_type(self, value: Value, view: TypeView) -> MemRefType:
        return view.of(value.op.operands[0]).with_element(tensor_type(value).element)


@syntax("arith.select")
def read_select(parser: OpParser) -> None:
    uses = parser.uses()
    parser.attr_dict()
    parser.expect(":")
    types = parser.types()
    if len(uses) != 3 or len(types) > 2:
        parser.fail("arith.select takes a condition and two values")
    parser.split_into_groups(uses, [types[0] if types[1:] else I1, types[-1], types[-1]])
    parser.results = types[-1:]


@implements("arith.select")
class Select(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(links=(Link(operand, operand.op.results[0], definite=False),))

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return common_type(value, [*map(view.of, value.op.operands[1:])])

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType:
        return self.predicted_type(operand.op.results[0], view)

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        first, second = value.op.operands[1:]
        differ = view.of(first) != view.of(second)
        return f"{first.name} and {second.name} have different layouts in arith.select" if differ else None

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if op.operands[0].type != I1:
            raise Refusal(op, "arith.select is bufferized only with a single i1 as its condition")


@implements("arith.addi", "arith.subi", "arith.muli")
class IndexArithmetic(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        if op.results[0].type != INDEX:
            return None
        second = combine("*", Dim(1), -1) if op.name == "arith.subi" else Dim(1)
        return Formula(combine("*" if op.name == "arith.muli" else "+", Dim(0), second), op.operands, 2)
