"""Fills, stores and copies whose data is overwritten or freed before anything reads it."""

from collections.abc import Iterator
from itertools import takewhile

from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, either, implies
from mlir_lens.analysis.memory.fault import MemoryFault
from mlir_lens.analysis.memory.footprints import Footprint, footprint_of, reach_of
from mlir_lens.analysis.memory.numbers import Evaluation, number_in
from mlir_lens.analysis.memory.rounds import counters_of
from mlir_lens.analysis.memory.trace import Buffer, Step, Trace
from mlir_lens.interfaces.buffers import Copies, Synchronises
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.reach import Sweeps
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint

# How many of the latest writes to a buffer a partial write is compared with.
_LOOKS_BACK = 8
_MOST_PENDING = 64


def dead_writes(trace: Trace, evaluation: Evaluation) -> Iterator[MemoryFault]:
    check = _Check(trace, evaluation)
    for time, step in enumerate(trace.steps):
        checkpoint()
        check.visit(time, step)
    for op, (write, killer) in check.killers.items():
        if write.use and check.unread[op] == 0:
            fate = "freed" if killer.kind == "free" else "overwritten"
            message = f"what this writes to {write.use.name} is {fate} before anything reads it"
            yield MemoryFault("dead-write", op, message, [(killer.op, f"it is {fate} here")])


class _Check:
    """A write is dead if each of its runs is ended by an overwrite or a free. `unread` counts the others."""

    def __init__(self, trace: Trace, evaluation: Evaluation) -> None:
        self._steps = trace.steps
        self._evaluation = evaluation
        self._pending: dict[Buffer, list[int]] = {}
        self._last_read: dict[Buffer, int] = {}
        # Buffers that are not the function's own may be each other, and unknown ops may read them.
        self._shared_read = self._before_copy = -1
        self._escaped: set[Buffer] = set()
        # By the time of a write, the paths on which it has been ended so far.
        self._ended: dict[int, Condition] = {}
        self.unread: dict[Operation, int] = {}
        self.killers: dict[Operation, tuple[Step, Step]] = {}

    def visit(self, time: int, step: Step) -> None:
        if step.kind in ("read", "reread", "return", "escape", "call", "doubt"):
            for target in step.targets:
                self._last_read[target.buffer] = time
            if step.kind == "escape":
                self._escaped.update(target.buffer for target in step.targets)
            is_shared = not step.targets or any(self._is_shared(it.buffer) for it in step.targets)
            if is_shared and step.kind != "doubt":
                self._read_shared(time, step)
        elif step.kind in ("write", "free") and step.use:
            is_sole = len(step.targets) == 1 and step.targets[0].when is ALWAYS
            if is_sole and step.sure is ALWAYS and (step.kind == "free" or _writes_first(step)):
                self._end_writes(step, step.targets[0].buffer)
            if step.kind == "write":
                self.unread[step.op] = self.unread.get(step.op, 0) + 1
                if is_sole and _only_writes(step):
                    self._pending.setdefault(step.targets[0].buffer, []).append(time)

    def _read_shared(self, time: int, step: Step) -> None:
        # A copy's source and target must not overlap, so its read cannot see what it is about to replace.
        self._before_copy = self._shared_read if step.op.interface(Copies) else time
        self._shared_read = time

    def _is_shared(self, buffer: Buffer) -> bool:
        return not buffer.origin.is_allocated or buffer in self._escaped

    def _end_writes(self, killer: Step, buffer: Buffer) -> None:
        pending = self._pending.get(buffer)
        if not pending or buffer in self._escaped:
            return
        read = self._last_read.get(buffer, -1)
        if self._is_shared(buffer) and self._shared_read >= 0:
            is_own_read = self._steps[self._shared_read].op is killer.op
            read = max(read, self._before_copy if is_own_read else self._shared_read)
        pending[:] = [time for time in pending[-_MOST_PENDING:] if time > read]
        covered = self._covered(killer) if pending and killer.kind == "write" else None
        is_all = killer.kind == "free" or bool(
            covered
            and covered.root is buffer.origin.source
            and (covered.is_whole or self._is_swept(killer, covered, buffer))
        )
        for time in pending[:] if is_all else pending[-_LOOKS_BACK:] if covered else ():
            write = self._steps[time]
            if _surely_follows(write, time, killer, read) and (
                is_all or self._is_same_part(write, killer, covered)
            ):
                self._ended[time] = either(self._ended.get(time, NEVER), killer.path)
            if implies(write.path, self._ended.get(time, NEVER)):
                pending.remove(time)
                self.unread[write.op] -= 1
                self.killers.setdefault(write.op, (write, killer))

    def _covered(self, write: Step) -> Footprint | None:
        """What the write surely replaces."""
        assert write.use
        if sweeps := write.op.interface(Sweeps):
            # With an empty input the loops do not run at all.
            is_exact = sweeps.covers(write.use) and not _may_be_idle(write, sweeps)
        else:
            reach = reach_of(write.op)
            is_exact = reach is not None and not any(stretch.clips for stretch in reach.stretches)
        return footprint_of(write.use, self._evaluation) if is_exact else None

    def _is_swept(self, killer: Step, part: Footprint, buffer: Buffer) -> bool:
        """Whether the loops around a write take it over all of a buffer that they do nothing else with."""
        if killer.round is None or not part.spans or self._is_shared(buffer):
            return False
        loops = [*takewhile(counters_of, killer.op.ancestors())][: len(part.spans)]
        ranges = {it.value: self._evaluation.values(it) for loop in loops for it in counters_of(loop)}
        for at, span in enumerate(part.spans):
            size, extent = number_in(span.size), number_in(self._evaluation.extent(part.root, at))
            counter = next((it for it in ranges if span.offset == {it: 1}), None)
            if counter is None or span.stride != 1 or not (size and extent):
                return False
            if ranges.pop(counter) != range(0, extent, size):
                return False
        runs = [it.loop for it in killer.round.outwards() if it.loop.op in loops]
        if ranges or not runs or any(self._steps[time].round for time in self._pending[buffer]):
            return False
        steps = self._steps[runs[-1].start : runs[-1].end]
        return all(it.op is killer.op for it in steps if any(at.buffer is buffer for at in it.targets))

    def _is_same_part(self, write: Step, killer: Step, covered: Footprint | None) -> bool:
        if write.use is None or covered is None or covered.spans is None or write.op is killer.op:
            return False
        written = footprint_of(write.use, self._evaluation)
        is_same_run = write.round is killer.round and write.op.block is killer.op.block
        return is_same_run and written is not None and written[:2] == covered[:2]


def _writes_first(write: Step) -> bool:
    """A callee or the op's body may read the old contents before they are replaced."""
    body = (op for op in write.op.walk() if op is not write.op)
    return not write.inside and all(known_effects(op) in ([], ()) for op in body)


def _may_be_idle(write: Step, sweeps: Sweeps) -> bool:
    assert write.use
    own = {*(sweeps.subscripts(write.use) or ())}
    return any(
        not size and loop not in own
        for use in write.op.operands
        for loop, size in zip(sweeps.subscripts(use) or (), getattr(use.type, "shape", ()), strict=False)
    )


def _only_writes(step: Step) -> bool:
    """Whether removing the op would change nothing but this write."""
    op, sweeps = step.op, step.op.interface(Sweeps)
    if step.inside or step.use is None or op.results or op.regions or op.interface(Synchronises):
        return False
    if sweeps is None:
        return reach_of(op) is not None
    return op.interface(Copies) is not None or not sweeps.uses_elements(step.use)


def _surely_follows(write: Step, time: int, killer: Step, last_read: int) -> bool:
    killer_loops = [it.loop for it in killer.round.outwards()] if killer.round else []
    if any(loop.is_assumed and loop.start > time for loop in killer_loops):
        return False
    # A read earlier in a loop sees, in the next round, what is written later in it.
    left = (it.loop for it in (write.round.outwards() if write.round else ()) if it.loop not in killer_loops)
    if any(last_read >= loop.start for loop in left):
        return False
    return not killer.path.is_murky
