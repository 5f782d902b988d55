"""Branches between blocks."""

from collections.abc import Sequence

from mlir_lens.dialects.common.branches import forwards, read_switch_destinations
from mlir_lens.dialects.common.switches import ChoosesCase
from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Access, Link
from mlir_lens.interfaces.control_flow import Branch
from mlir_lens.interfaces.effects import Effect, MemoryEffects
from mlir_lens.interfaces.execution import Chooses
from mlir_lens.interfaces.rewriting import Rewrite, Writer
from mlir_lens.ir.interface import implements
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.rewrite.names import derived
from mlir_lens.syntax.formats.hooks import directive

forwards("cf.br", "destOperands")
forwards("cf.cond_br", "trueDestOperands", "falseDestOperands")
forwards("cf.switch", "defaultOperands", "caseOperands", sizes_in="case_operand_segments")
directive("SwitchOpCases", "cf")(read_switch_destinations)
implements("cf.cond_br")(Chooses)
implements("cf.switch")(ChoosesCase)


def _receiver(operand: Operand) -> Value:
    op = operand.op
    branch = op.interface(Branch)
    for number, label in enumerate(op.parsed.successors):
        passed, block = branch.forwarded(op, number) if branch else (), op.block.region.block_named(label)
        if operand in passed and block:
            return block.arguments[passed.index(operand)]
    raise InvalidIR("the block is not defined")


@implements("cf.br", "cf.cond_br")
class PassesTensors(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(links=(Link(operand, _receiver(operand), definite=False),))

    def required_type(self, operand: Operand, view: TypeView) -> MemRefType | None:
        return view.of_value(_receiver(operand)) if view.facts.model(operand.op.block.region.op) else None


@implements("cf.br", "cf.cond_br", "cf.switch")
class BranchRewrite(Rewrite):
    """A branch passes memrefs just if the op around it is rewritten, and with it the blocks."""

    def write(self, op: Operation, out: Writer) -> None:
        if out.facts.model(op.block.region.op) is None:
            out.leave()
            return
        for operand in op.operands:
            if operand.is_tensor and out.buffer(operand).type != (wanted := out.type_of(_receiver(operand))):
                out.hand(operand, out.cast(out.buffer(operand), wanted, derived(operand.value, "cast")))
        out.keep()


@implements("cf.assert")
class Assert(MemoryEffects):
    def effects(self, op: Operation) -> Sequence[Effect]:
        return [Effect("write")]
