"""What `scf.for` and `scf.while` have in common: they carry buffers from round to round."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, TypeView
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.interfaces.type_conversion import common_type
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import MemRefType

YIELD_NOT_EQUIVALENT = "yield-not-equivalent"


def passed_on(region: Region) -> Sequence[Operand]:
    """What the region's terminator hands on: all its operands but a condition."""
    terminator = region.blocks[0].terminator
    if terminator is None:
        raise InvalidIR("the region has no terminator")
    return terminator.operands[len(terminator.segment("condition")) :]


def carried_type(argument: Value, initial: Operand, yielded: Operand, view: TypeView) -> MemRefType:
    first = view.of(initial)
    if view.keeps_type(argument, yielded):
        return first
    return common_type(argument, [first, view.assuming(argument, first, lambda: view.of(yielded))])


def layout_mismatch(argument: Value, initial: Operand, yielded: Operand, view: TypeView) -> str | None:
    if view.of(initial) == view.of_value(argument):
        return None
    return (
        f"the loop starts {argument.name} as {initial.name} but yields {yielded.name}, whose layout differs"
    )


def require_equivalent(argument: Value, passed: Operand, decisions: Decisions) -> None:
    if decisions.facts.options.allow_return_allocs_from_loops or not decisions.is_analysed(passed.op):
        return
    origin_of = decisions.representative
    if passed.is_tensor and origin_of(value_of(passed)) is not origin_of(argument):
        message = (
            f"{passed.name} is not the buffer of {argument.name}, and a loop has to pass on the buffer "
            "that it was given unless allow-return-allocs-from-loops is set"
        )
        raise Refusal(passed.op, message, passed, YIELD_NOT_EQUIVALENT)


class Loop(Bufferizable, RegionFlow, Rewrite):
    def repeats(self, op: Operation) -> bool:
        return True

    def read_only_reason(self, value: Value) -> None:
        return None
