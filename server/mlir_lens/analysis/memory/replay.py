"""Does in a caller's run what the outcome of its callee says."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mlir_lens.analysis.memory.bindings import Binding, guarded, merged
from mlir_lens.analysis.memory.conditions import (
    Condition,
    both,
    substituted,
)
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.trace import (
    Buffer,
    Outcome,
    Pointer,
    Returned,
    Target,
)
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.nodes import Operation, Value

if TYPE_CHECKING:
    from mlir_lens.analysis.memory.execution import Execution


class Replay:
    def __init__(self, run: "Execution", call: Operation, outcome: Outcome) -> None:
        self._run = run
        self._call = call
        self._outcome = outcome
        self._meanings = Memo(self._meaning)

    def _meaning(self, number: int) -> Condition:
        """Of the callee's unknowns, the caller knows only those that are its arguments."""
        index = self._outcome.parameters.get(number)
        return (
            self._run.new_unknown(murky=True) if index is None else self._run.flag(self._call.operands[index])
        )

    def run(self) -> None:
        op, outcome, meanings = self._call, self._outcome, self._meanings
        self._use_arguments()
        new: list[Buffer] = []
        for born, size, is_managed, is_clone, is_lost, is_written in outcome.new_buffers:
            owner = next(it for it in op.results if _gives(outcome.results[it.index], len(new)))
            new.append(buffer := self._run.allocate(op, Origin("heap", owner), size))
            buffer.born = buffer.held = both(self._run.path, substituted(born, meanings))
            buffer.is_managed, buffer.is_clone, buffer.is_lost = is_managed, is_clone, is_lost
            buffer.is_received = True
            if is_written:
                self._run.note("write", op, None, (Target(buffer),))
        for result, sizes in zip(op.results, outcome.result_sizes or [()] * len(op.results), strict=False):
            self._run.bind_sizes(result, sizes or [None] * getattr(result.type, "rank", 0))
        if outcome.kept:
            self._run.allocate(op, Origin("heap", op), outcome.kept).is_lost = True
        results = [
            self._returned(it, given, new) for it, given in zip(op.results, outcome.results, strict=False)
        ]
        self._run.receive(
            op.results, results if len(results) == len(op.results) else [None] * len(op.results)
        )

    def _use_arguments(self) -> None:
        op, outcome, meanings = self._call, self._outcome, self._meanings
        passed = [(use, self._run.pointer(use)) for use in op.operands if use.index in outcome.arguments]
        written = [it.buffer for use, given in passed if outcome.arguments[use.index].write for it in given]
        for use, targets in passed:
            done = outcome.arguments[use.index]
            self._run.note("mention", op, use, targets)
            # What is written under another name may be written first.
            is_shared = sum(written.count(it.buffer) for it in targets) > len(targets) * bool(done.write)
            if done.first_read and not is_shared:
                self._run.note(
                    "read", op, use, targets, substituted(done.first_read.sure, meanings), done.first_read.op
                )
        for use, targets in passed:
            done = outcome.arguments[use.index]
            if done.write:
                self._run.note(
                    "write", op, use, targets, substituted(done.write.sure, meanings), done.write.op
                )
                self._run.note_store(op, use, targets)
        for use, targets in passed:
            done = outcome.arguments[use.index]
            if done.read:
                self._run.note(
                    "reread", op, use, targets, substituted(done.read.sure, meanings), done.read.op
                )
            if done.is_lost:
                self._run.escape(op, use, targets)
        for use, targets in passed:
            done = outcome.arguments[use.index]
            if done.free and (targets := guarded(targets, substituted(done.free.sure, meanings))):
                whole = tuple(target._replace(view=None, is_base=True) for target in targets)
                self._run.free(op, use, targets if done.frees_as_given else whole, done.free.op)

    def _returned(
        self,
        result: Value,
        given: Sequence[Returned] | Condition | int | None,
        new: Sequence[Buffer],
    ) -> Binding:
        meanings = self._meanings
        if isinstance(given, Condition):
            return substituted(given, meanings)
        if given is None or isinstance(given, int):
            return given
        options: list[tuple[Condition, Binding]] = []
        for when, kind, source, is_view in given:
            if isinstance(source, Operation):
                pointer: Pointer = (Target(self._run.global_buffer(Origin("global", source))),)
            elif kind == "unknown":
                pointer = self._run.untraced(result)
            else:
                pointer = (
                    (Target(new[source]),) if kind == "new" else self._run.pointer(result.op.operands[source])
                )
            view = result if is_view else None
            may_be_empty = is_view and None in self._run.evaluation.sizes(result)
            pointer = tuple(
                it._replace(view=view, may_be_empty=it.may_be_empty or may_be_empty) for it in pointer
            )
            options.append((substituted(when, meanings), pointer))
        return merged(options) if options else None


def _gives(result: Sequence[Returned] | Condition | int | None, number: int) -> bool:
    return isinstance(result, list) and any(it.kind == "new" and it.source == number for it in result)
