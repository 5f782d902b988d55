"""The model of ops whose regions may have several blocks."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, TypeView
from mlir_lens.interfaces.bufferization_records import Link, Refusal
from mlir_lens.interfaces.control_flow import incoming
from mlir_lens.interfaces.type_conversion import common_type
from mlir_lens.ir.dominance import block_dominates
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Value
from mlir_lens.ir.types import MemRefType


class WithBlocks(Bufferizable):
    """Answers for the arguments of blocks other than the entry."""

    allows_many_blocks = True

    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        return [Link(operand, value, definite=False) for operand in incoming(value)]

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        operands = incoming(value)
        entering = [operand for operand in operands if not block_dominates(value.block, operand.op.block)]
        if not entering:
            raise Refusal(value.op, f"no branch tells the buffer type of {value.name}")
        first = view.of(entering[0])
        try:
            types = [*map(view.of, entering)]
            later = [operand for operand in operands if operand not in entering]
        except InvalidIR:
            # A cycle with several entries: a branch that enters may itself depend on the value.
            types, later = [first], [*operands]
        if not later:
            return common_type(value, types)
        # What is worked out under an assumption is not kept, so only the branches back get one.
        return view.assuming(value, first, lambda: common_type(value, [*types, *map(view.of, later)]))

    def layout_reason(self, value: Value, view: TypeView) -> str | None:
        passed = {view.of_value(operand.value) for operand in incoming(value) if operand.value}
        return f"the branches to {value.name} pass buffers of different layouts" if len(passed) > 1 else None
