"""Runs a function with its tensors in the buffers that bufferization will give them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import Cost, costs_of
from mlir_lens.analysis.memory.conditions import NEVER, any_of, at_best, both
from mlir_lens.analysis.memory.execution import Callees, Execution
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.numbers import Context
from mlir_lens.analysis.memory.recorder import MOST_TARGETS
from mlir_lens.analysis.memory.trace import Pointer, StepKind, Target
from mlir_lens.interfaces.buffers import HandsOver, is_memref
from mlir_lens.interfaces.execution import Counts
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import survey
from mlir_lens.ir.types import MemRefType, Type


class TensorOp(NamedTuple):
    """What One-Shot Bufferize makes of an op. `sources` has the operands that each result may be in."""

    op: Operation
    costs: Sequence[Cost]
    accesses: Sequence[tuple[StepKind, Operand]]
    sources: Mapping[Value, Sequence[Operand]]


def _tensor_op(analysis: Bufferization, op: Operation) -> Sequence[TensorOp]:
    facts, tensors = analysis.facts, [use for use in op.operands if use.is_tensor]
    if not (tensors or any(result.is_tensor for result in op.results)) or facts.model(op) is None:
        return ()
    accesses: list[tuple[StepKind, Operand]] = []
    for use in tensors:
        access = facts.access(use)
        if access.reads or not access.writes:
            accesses.append(("read" if access.reads else "mention", use))
        if access.writes:
            accesses.append(("write", use))
    # One kind of value may be turned into the other.
    converted = op.operands if len(op.operands) == 1 and is_memref(op.operands[0]) else ()
    sources = {
        result: [link.operand for link in facts.sources(result)] or converted if result.is_tensor else tensors
        for result in op.results
        if result.is_tensor or is_memref(result)
    }
    costs = [cost for cost in costs_of(analysis, op) if not cost.transfer.folds]
    return (TensorOp(op, costs, accesses, sources),)


class TensorExecution(Execution):
    def __init__(
        self, function: Operation, analysis: Bufferization, callees: Callees, context: Context = ()
    ) -> None:
        super().__init__(function, callees, context)
        self._ops = {found.op: found for found in survey(function, _tensor_op, analysis)}
        self.has_unbufferized_ops = self.assumes_frees = False
        self._clones_results = analysis.options.bufferize_function_boundaries

    def is_followed(self, type_: Type | None) -> bool:
        return type_ is not None and (type_.is_tensor or isinstance(type_, MemRefType))

    def changes_buffers(self, op: Operation) -> bool:
        found = self._ops.get(op)
        return bool(found.costs) or op.has("CallOpInterface") if found else super().changes_buffers(op)

    def run_op(self, op: Operation) -> None:
        found = self._ops.get(op)
        if found is None:
            self._run_other(op)
            return
        self._give_new_buffers(found)
        if op.has("CallOpInterface") or (op.regions and (op.interface(Counts) or op.interface(HandsOver))):
            super().run_op(op)
        else:
            self._run_on_tensors(found)

    def _run_other(self, op: Operation) -> None:
        """An op that is not bufferized here gets buffers later, which we cannot count."""
        tensors = [use for use in op.operands if use.is_tensor]
        gives_tensors = any(result.is_tensor for result in op.results)
        self.is_partial |= gives_tensors
        self.has_unbufferized_ops |= gives_tensors
        if op.has("CallOpInterface") or not (tensors or gives_tensors):
            super().run_op(op)
            return
        for use in op.operands:
            if self.is_followed(use.type):
                self.note("read", op, use, self.pointer(use))
        if op.regions:
            self.run_unknown_regions(op, is_modelled=True)

    def free(self, op: Operation, use: Operand, targets: Pointer, inside: Operation | None = None) -> None:
        """A free under a flag that we lost track of is taken to happen, which gives a lower bound."""
        path = self.path
        if path.is_murky or any(target.when.is_murky for target in targets):
            self.assumes_frees = True
            self.path, targets = at_best(path), tuple(it._replace(when=at_best(it.when)) for it in targets)
        super().free(op, use, targets, inside)
        self.path = path

    def call_unknown(self, op: Operation) -> None:
        """A callee cannot keep a tensor."""
        for use in op.operands:
            if use.is_tensor:
                self.note("read", op, use, self.pointer(use))
            elif is_memref(use):
                self.escape(op, use, self.pointer(use))
        for result in op.results:
            self.pointers.pop(result, None)

    def leave(self, end: Operation) -> None:
        if found := self._ops.get(end):
            self._give_new_buffers(found)
            if self._clones_results and end.block.region.op.has("FunctionOpInterface"):
                self._clone_borrowed(end)
            for use in end.operands:
                if use.is_tensor:
                    self.note("read", end, use, self.pointer(use))
        super().leave(end)

    def _clone_borrowed(self, end: Operation) -> None:
        for use in end.operands:
            targets = self.pointer(use) if use.is_tensor else ()
            borrowed = [it for it in targets if it.buffer.origin.kind in ("argument", "global")]
            if use.value and borrowed and not any(it.buffer.is_clone for it in targets):
                (target,) = self._new(end, use.value, use.value)
                target.buffer.is_clone = True
                when = any_of(it.when for it in borrowed)
                target.buffer.born = target.buffer.held = both(self.path, when)
                self.pointers[use] = (*targets, Target(target.buffer, when)) if when is not NEVER else targets

    def _new(self, op: Operation, named: Value, sized_like: Value) -> Pointer:
        buffer = self.allocate(op, Origin("heap", named), self.evaluation.bytes_of(sized_like))
        buffer.is_managed = True
        return (Target(buffer),)

    def _give_new_buffers(self, found: TensorOp) -> None:
        op = found.op
        for operand in op.operands:
            self.pointers.pop(operand, None)
        for cost in found.costs:
            use = cost.transfer.subject
            if isinstance(use, Operand) and use.value and cost.transfer.kind == "allocation":
                result = next((it for it, sources in found.sources.items() if use in sources), use.value)
                old, new = self.pointer(use), self._new(op, result, use.value)
                if any(it.transfer.kind == "copy" and it.transfer.subject is use for it in found.costs):
                    self._copy(op, use, old, new)
                elif cost.size.factors:
                    self.note("mention", op, use, old)
                self.pointers[use] = new

    def _copy(self, op: Operation, use: Operand | None, source: Pointer, target: Pointer) -> None:
        self.note("read", op, use, source)
        self.note("copy", op, None, target)

    def _run_on_tensors(self, found: TensorOp) -> None:
        op, allocated = (
            found.op,
            {it.transfer.subject for it in found.costs if it.transfer.kind == "allocation"},
        )
        views = {result: self._shared_by(result, sources) for result, sources in found.sources.items()}
        for result, view in views.items():
            self.pointers[result] = self._new(op, result, result) if result in allocated else view
        if op.regions and any(self.plan(block).ops for region in op.regions for block in region.blocks):
            self.run_unknown_regions(op, is_modelled=True)
            for result, sources in found.sources.items():
                if result not in allocated:
                    self.pointers[result] = self._shared_by(result, sources)
        copied = set()
        for subject in (it.transfer.subject for it in found.costs if it.transfer.kind == "copy"):
            if isinstance(subject, Value):
                self._copy(op, None, views.get(subject, ()), self.pointers.get(subject, ()))
            elif subject not in allocated:
                copied.add(subject)
                self._copy(op, subject, self.pointer(subject), self._destination(op, subject))
        for kind, use in found.accesses:
            if use not in copied and not (copied and kind == "write"):
                self.note(kind, op, use, self.pointer(use))
        for use in filter(is_memref, op.operands):
            self.note("mention", op, use, self.pointer(use))

    def _shared_by(self, result: Value, sources: Sequence[Operand]) -> Pointer:
        if len(sources) == 1:
            return self.pointer(sources[0])
        if not sources and result.op.has("ConstantLike"):
            return (Target(self.global_buffer(Origin("global", result))),)
        return tuple(dict.fromkeys(target for source in sources for target in self.pointer(source)))[
            -MOST_TARGETS:
        ]

    def _destination(self, op: Operation, source: Operand) -> Pointer:
        if op.results:
            return self.pointers.get(op.results[0], ())
        others = [use for use in op.operands if use is not source and self.is_followed(use.type)]
        return self.pointer(others[0]) if others else ()
