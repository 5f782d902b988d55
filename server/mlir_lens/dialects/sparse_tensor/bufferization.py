"""These ops take part in the analysis, but only the sparsifier can rewrite them."""

from mlir_lens.interfaces.bufferizable import Access, Bufferizable, Decisions, Facts, Link, Refusal
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation


def _named(names: str) -> list[str]:
    return [f"sparse_tensor.{name}" for name in names.split()]


@implements(
    *_named(
        "concatenate convert new foreach number_of_entries coordinates_buffer coordinates positions values"
    )
)
class Reading(Bufferizable):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        if not decisions.facts.options.test_analysis_only:
            raise Refusal(op, f"{op.name} has to be lowered by the sparsifier first")


@implements(*_named("load assemble"))
class Passing(Reading):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(operand.op.name.endswith("assemble"), False, (Link(operand, operand.op.results[0]),))


@implements("sparse_tensor.disassemble")
class Disassemble(Reading):
    def access(self, operand: Operand, facts: Facts) -> Access:
        if operand.index == 0:
            return Access(reads=True)
        return Access(False, True, (Link(operand, operand.op.results[operand.index - 1]),))
