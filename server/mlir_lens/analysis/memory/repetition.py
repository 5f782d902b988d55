"""The rounds of one run of a loop.

A loop runs round by round while its counters are known and matter, and within a budget. After that a *rough*
round, with unknown counters, stands for all the rest. It is repeated only if it changed the buffers.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from mlir_lens.analysis.memory.bindings import Binding
from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, any_of, negated
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.recorder import Recorder
from mlir_lens.analysis.memory.trace import (
    Buffer,
    Footing,
    Loop,
    Round,
    Target,
    pointer_in,
)
from mlir_lens.interfaces.execution import Counts
from mlir_lens.ir.nodes import Operation

# How many ops may run again in later rounds: with known counters, and at all.
_EXACT_BUDGET = 6_000
_BUDGET = 40_000


class Repetition:
    """`marks` has the number of buffers at the start of each rough round."""

    def __init__(self, run: Recorder, op: Operation, trips: int | None, changes_buffers: bool) -> None:
        self._run = run
        self.loop = Loop(op, len(run.steps), trips)
        self.is_exact = changes_buffers
        self.first_buffer = len(run.buffers)
        self.rounds = 0
        self.marks: list[int] = []
        self.carried: list[Sequence[Binding]] = []
        self.passed_on: Sequence[Binding] = ()
        self.is_steady = False
        self.is_last = False
        self.footing = Footing.UNKNOWN
        self.changed_before = 0
        run.loops.append(self.loop)
        run.is_vague |= trips is None and changes_buffers

    def start_round(self, carried: Sequence[Binding], ends_itself: bool) -> Sequence[Binding]:
        loop, outer = self.loop, self._run.round
        self.is_exact &= self._run.spent < _EXACT_BUDGET
        if not self.is_exact:
            carried = without_numbers(carried)
            is_spent = self._run.spent > _BUDGET and len(self.marks) >= ends_itself
            self.is_last = len(self.marks) >= 2 or self.is_steady or is_spent
            if self.is_last and self.marks and _flags(carried) != _flags(self.carried[-1]):
                carried = [None if isinstance(it, Condition) else it for it in carried]
            self.marks.append(len(self._run.buffers))
        self.carried.append(carried)
        footing = self.footing if loop.is_assumed and self.rounds else Footing.SURE
        is_guarded = outer is not None and (
            self._run.path != outer.path or (loop.is_assumed and self._varies(loop))
        )
        self._run.round = Round(loop, outer, self._run.path, footing, is_guarded)
        self.changed_before = self._run.oldest_changed
        self._run.oldest_changed = len(self._run.steps)
        return carried

    def _varies(self, loop: Loop) -> bool:
        """Whether how often it runs may depend on a round of a loop around it."""
        blocks = (
            use.value.block
            for use in loop.op.operands
            if use.value and self._run.evaluation.number(use) is None
        )
        return not loop.op.interface(Counts) or any(
            self._run.depths.get(block, (0, 0))[0] for block in blocks
        )

    def end_round(self, carried: Sequence[Binding]) -> None:
        assert self._run.round
        self._run.round = self._run.round.outer
        self.rounds += 1
        if self.marks:
            self.is_steady = (
                self._run.oldest_changed >= self.loop.start
                and without_numbers(carried) == self.carried[-1]
                and not any(map(_is_left_over, self._run.buffers[self.marks[-1] :]))
            )
        self.passed_on = carried
        self._run.oldest_changed = min(self._run.oldest_changed, self.changed_before)

    def finish(self, skipped: int | None) -> None:
        """Account for the rounds that were not run, whose number may be unknown."""
        loop = self._run.loops.pop()
        if skipped != 0 and not (self.is_steady and self.rounds <= 1):
            last = _buffers_in(self.passed_on)
            rows = [*self.carried, self.passed_on]
            columns = (column for column in zip(*filter(None, rows), strict=False) if len(set(column)) > 1)
            carried = _buffers_in([binding for column in columns for binding in column])
            if not self.is_steady:
                self._multiply_left_overs(last, skipped)
            steps = self._run.steps[loop.start :] if self._run.oldest_changed < loop.start else ()
            changed = {it.buffer for step in steps if step.kind in ("free", "write") for it in step.targets}
            older = [it for it in (*carried, *changed) if it.time < loop.start]
            for buffer in older:
                buffer.slots.clear()
            freed = [it for it in older if it in carried or it.held != it.born]
            self._run.note(
                "doubt", loop.op, None, tuple(map(Target, sorted(set(freed), key=lambda it: it.time)))
            )
        loop.end = len(self._run.steps)

    def _multiply_left_overs(self, passed_on: set[Buffer], skipped: int | None) -> None:
        """Each skipped round leaves behind what the latest one did whose buffers are no longer passed on."""
        buffers, marks = self._run.buffers, self.marks
        rounds = [*pairwise(marks)][::-1] or [(self.first_buffer, len(buffers))]
        settled: set[Origin] = set()
        undecided: dict[Origin, Buffer] = {}
        for start, end in rounds:
            shown = [it for it in buffers[start:end] if it.origin not in settled]
            for buffer in filter(_is_left_over, shown):
                if buffer in passed_on:
                    undecided[buffer.origin] = buffer
                else:
                    buffer.count = (
                        None if skipped is None or not buffer.count else buffer.count * (skipped + 1)
                    )
            settled.update(it.origin for it in shown if it not in passed_on)
        for origin in undecided.keys() - settled:
            undecided[origin].count = None

    def at_exit(
        self, ways: list[Condition], stays: list[bool], is_last: Callable[[], bool]
    ) -> list[Condition]:
        """Where we cannot tell whether a loop goes on, it does so until its last round."""
        if all(stays) or not any(stays) or ALWAYS in ways:
            return ways
        self.loop.is_assumed, self.is_exact = True, False
        if self.is_last and not is_last():
            return ways
        wanted = not self.is_last
        kept = [way if stay == wanted else NEVER for way, stay in zip(ways, stays, strict=True)]
        first = stays.index(wanted)
        kept[first] = negated(any_of(kept[:first] + kept[first + 1 :]))
        return kept


def _buffers_in(bindings: Sequence[Binding]) -> set[Buffer]:
    return {target.buffer for binding in bindings for target in pointer_in(binding)}


def _is_left_over(buffer: Buffer) -> bool:
    return buffer.origin.is_allocated and buffer.held is not NEVER and not buffer.is_managed


def _flags(bindings: Sequence[Binding]) -> list[Binding]:
    return [it for it in bindings if isinstance(it, Condition)]


def without_numbers(bindings: Sequence[Binding]) -> Sequence[Binding]:
    return [None if isinstance(it, int) else it for it in bindings]
