"""Writes down the steps of a run, and knows where in the function that is."""

from collections.abc import Sequence

from mlir_lens.analysis.memory.bindings import Binding, Bindings
from mlir_lens.analysis.memory.conditions import ALWAYS, Condition
from mlir_lens.analysis.memory.trace import (
    BlockRun,
    Buffer,
    Loop,
    Pointer,
    Round,
    Step,
    StepKind,
    pointer_in,
)
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.types import DialectType

# A value that may be more buffers than this is followed no further.
MOST_TARGETS = 12


class Recorder(Bindings):
    """`depths` has, for each block that has run, how many `loops` and `block_runs` were under way then."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.buffers: list[Buffer] = []
        self.path = ALWAYS
        self.round: Round | None = None
        self.loops: list[Loop] = []
        self.block_runs: list[BlockRun] = []
        self.depths: dict[Block, tuple[int, int]] = {}
        self.is_vague = False
        # The earliest time of a buffer that was freed, or had a memref stored in it, in this round.
        self.oldest_changed = 0
        # How many ops have run again.
        self.spent = 0

    def binding(self, use: Operand) -> Binding:
        raise NotImplementedError

    def note(
        self,
        kind: StepKind,
        op: Operation,
        use: Operand | None,
        targets: Pointer,
        sure: Condition = ALWAYS,
        inside: Operation | None = None,
    ) -> None:
        loop, scope = None, self.block_runs[-1] if self.block_runs else None
        if use and use.value and use not in self.pointers and (depths := self.depths.get(use.value.block)):
            loop = self.loops[depths[0]] if depths[0] < len(self.loops) else None
            scope = self.block_runs[depths[1]] if depths[1] < len(self.block_runs) else scope
        self.steps.append(Step(kind, op, use, targets, self.path, self.round, sure, inside, loop, scope))

    def passed(self, uses: Sequence[Operand]) -> list[Binding]:
        bindings = [*map(self.binding, uses)]
        for use, binding in zip(uses, bindings, strict=True):
            if targets := pointer_in(binding):
                self.note("mention", use.op, use, targets)
        return bindings

    def receive(self, values: Sequence[Value], bindings: Sequence[Binding]) -> None:
        for binding in bindings if len(bindings) != len(values) else ():
            if targets := pointer_in(binding):
                self.escape(self.block_runs[-1].last_op, None, targets)
        for at, value in enumerate(values):
            binding = bindings[at] if len(bindings) == len(values) else None
            # A project's op may wrap a buffer in a type of its own, in which it is not followed.
            is_wrapped = isinstance(value.type, DialectType)
            if len(targets := pointer_in(binding)) > (0 if is_wrapped else MOST_TARGETS):
                self.escape(value.op, None, targets)
                binding = None
            elif targets:
                self.note("mention", value.op, None, targets)
            self.bind(value, binding)

    def escape(self, op: Operation, use: Operand | None, targets: Pointer) -> None:
        self.note("escape", op, use, targets)
        for target in targets:
            target.buffer.is_lost = True
            target.buffer.slots.clear()
