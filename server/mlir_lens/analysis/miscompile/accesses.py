"""Which uses of a tensor really read and write its buffer once the pass has run."""

from collections.abc import Callable, Collection

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.memory.calls import callees_of
from mlir_lens.analysis.miscompile import boxes
from mlir_lens.analysis.miscompile.needed_elements import needed_elements
from mlir_lens.analysis.miscompile.records import Behaviour
from mlir_lens.analysis.miscompile.sharing import RealSharing
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.unseen_accesses import StoresGlobal, WritesPartly
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_function


def real_buffers(analysis: Bufferization) -> "RealBuffers":
    return RealBuffers(analysis, lambda function: _behaviour.callees_first(callees_of, function, analysis))


@per_function
def _behaviour(function: Operation, analysis: Bufferization) -> Behaviour:
    """A call back into a function on the way here counts as doing nothing."""
    real = RealBuffers(analysis, lambda callee: _behaviour.if_known(callee, analysis) or Behaviour())
    parameters = [value for value in function.regions[0].arguments if value.is_tensor]
    try:
        return real.results_of(function)._replace(
            read=frozenset(value.index for value in parameters if real.is_read(value)),
            written=frozenset(value.index for value in parameters if real.is_written(value)),
            stored_globals=frozenset(name for op in function.walk() for name in real.stored_globals(op)),
        )
    except (Refusal, InvalidIR):
        return Behaviour()


class RealBuffers(RealSharing):
    def __init__(self, analysis: Bufferization, behaviour_of: Callable[[Operation], Behaviour]) -> None:
        super().__init__(analysis, behaviour_of)
        self._unseen_reads: dict[Operand, str | None] = {}
        self._written: dict[Value, bool] = {}

    def parameter(self, use: Operand) -> Value | None:
        """What the operand of a call is in its callee."""
        function = self.callee(use.op)
        return function.regions[0].arguments[use.index] if function else None

    def reads(self, use: Operand) -> bool:
        """Whether the op, or the copy that is made for it, reads the operand's own buffer."""
        if self._decisions.gets_new_buffer(use):
            return self._decisions.copies(use)
        return self._facts.access(use).reads or self._is_passed_to_reader(use) or bool(self.unseen_read(use))

    def _is_passed_to_reader(self, use: Operand) -> bool:
        """A block's argument counts as defined there, so it is the branch that reads."""
        return any(
            link.value.is_argument and self.is_read(link.value) for link in self._facts.access(use).links
        )

    def unseen_read(self, use: Operand) -> str | None:
        """A clause on how the op depends on contents that MLIR takes it to ignore, if it does."""
        if use not in self._unseen_reads:
            self._unseen_reads[use] = None
            if not self._facts.access(use).reads and self._facts.checked_model(use.op):
                self._unseen_reads[use] = self._find_unseen_read(use)
        return self._unseen_reads[use]

    def is_read(self, value: Value) -> bool:
        """Whether the contents matter, directly or through views."""
        if self._facts.is_read(value):
            return True
        views, seen = [value], {value}
        for use in (use for view in views for use in self._facts.uses(view)):
            if self.unseen_read(use):
                return True
            if not (access := self._facts.access(use)).writes:
                views += [link.value for link in access.links if link.value not in seen]
                seen.update(link.value for link in access.links)
        return False

    def writes(self, use: Operand) -> bool:
        """Whether the op changes the operand's own buffer."""
        op = use.op
        if not self._facts.model(op) or op.interface(StoresGlobal):
            return False
        if function := self.callee(op):
            return use.index in self.behaviour_of(function).written and self.keeps_buffer(use)
        if not self._facts.access(use).writes or not self.keeps_buffer(use):
            return False
        if flow := op.interface(RegionFlow):
            inside = self.receivers(use)
            return flow.trip_count(op) != 0 and (not inside or any(map(self.is_written, inside)))
        if op.results and all(map(is_memref, op.results)) and not op.has("CallOpInterface"):
            return any(_writes_memref(it) for result in op.results for it in result.uses)
        return True

    def is_written(self, value: Value) -> bool:
        if value not in self._written:
            self._written[value] = False
            uses = (use for alias in self.derived([value]) for use in self._facts.uses(alias))
            self._written[value] = any(map(self.writes, uses))
        return self._written[value]

    def misses(self, write: Operand, read: Operand) -> bool:
        """Whether the write surely changes no element that the read needs."""
        needed, written = needed_elements(read, self._facts, self.unseen_read), boxes.box_at(write)
        return all(
            self.are_apart(value_of(read), box, value_of(write), written)
            for box in ([None] if needed is None else needed)
        )

    def stored_globals(self, op: Operation) -> Collection[str]:
        """The globals that the op overwrites, itself or in its callee."""
        if op.interface(StoresGlobal) and self._facts.model(op):
            return [op.attributes["global"].text]
        function = self.callee(op)
        return self.behaviour_of(function).stored_globals if function else ()

    def _find_unseen_read(self, use: Operand) -> str | None:
        op = use.op
        if op.interface(StoresGlobal):
            return f"the analysis takes {op.name} to write {use.name} and not to read it"
        if function := self.callee(op):
            reason = f"the analysis does not see that @{function.symbol} reads {use.name}"
            return reason if use.index in self.behaviour_of(function).read else None
        if any(map(self.is_read, self.receivers(use))):
            return f"the analysis does not see that the body of {op.name} reads {use.name}"
        if op.parsed.successors and not self._facts.needs_contents(use) and self._is_passed_to_reader(use):
            return f"the analysis does not see that the block which {op.name} leads to reads {use.name}"
        model = op.interface(WritesPartly)
        gap = model.gap(use) if model and self._facts.access(use).links else None
        if gap and needed_elements(use, self._facts, self.unseen_read) != []:
            return f"the analysis takes {op.name} to write all elements of {use.name}, but {gap}"
        return None


def _writes_memref(use: Operand) -> bool:
    return any(effect.kind == "write" and effect.target is use for effect in known_effects(use.op) or ())
