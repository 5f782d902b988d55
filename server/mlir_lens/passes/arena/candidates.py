"""Which buffers of a function can have a fixed place, and for how long each needs it."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import finishes_regions
from mlir_lens.analysis.memory.block_order import blocks_on_cycles
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.memory.rounds import counters_of
from mlir_lens.interfaces.buffers import TakesAddress
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.layouts import element_bytes
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.arena.packing import Request
from mlir_lens.passes.dealloc.flow import Flow, is_loop, users_through
from mlir_lens.passes.dealloc.owners import DEALLOC, allocates_on_heap, connected
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.declined import described

# A buffer of which the threads of parallel loops need more than this in all stays an allocation.
_MOST_FOR_THREADS = 64 * 1024**2
# So much may be set aside for a buffer that a run may not need.
_SMALL = 1024**2
_LARGEST = 2**47


class Candidate(NamedTuple):
    """Each iteration of the parallel `loops` around it, outermost first, needs a place of its own."""

    value: Value
    request: Request
    loops: tuple[Operation, ...]
    deallocs: list[Operation]


class Candidates:
    """Times are places in the function's ops in text order. `left_out` says why a buffer is no candidate."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._function = flow.function
        self.ops = ops = [*flow.function.walk()]
        self.first = {op: place for place, op in enumerate(ops)}
        self.last = dict(self.first)
        for op in reversed(ops[1:]):
            parent = op.block.region.op
            self.last[parent] = max(self.last[parent], self.last[op])
        self.found: list[Candidate] = []
        self.left_out: dict[Value, str] = {}
        self._obstacles = dict(flow.lost)
        self._frees = set(flow.frees)
        self._ends: dict[Value, int] = {}
        # By the op around them: the values that go from block to block, and those that go to another round.
        self._crossing: dict[Operation, list[Value]] = {}
        self._passed_round: dict[Operation, list[Value]] = {}
        for value in flow.values:
            checkpoint()
            self._ends[value] = max(
                (self._end_of(use, value) for use in value.uses), default=self.first[value.op]
            )
        flow.spread(self._obstacles)
        self._spread_ends()
        for op, values in self._passed_round.items():
            for value in filter(allocates_on_heap, self._givers_within(op, values)):
                if self._may_run_again(value.op, op):
                    self._obstacles.setdefault(value, "it may outlive the iteration that allocates it")
        # The order of blocks in the text says nothing about time.
        self._spans: dict[Value, Operation] = {}
        for op in sorted(self._crossing, key=self.first.__getitem__, reverse=True):
            self._spans.update(dict.fromkeys(self._givers_within(op, self._crossing[op]), op))
        sure = (it for it in filter(allocates_on_heap, flow.values) if self._is_always_made(it.op))
        self._largest = max([_SMALL, *(Evaluation({}).bytes_of(it) or 0 for it in sure)])
        for group in connected(flow):
            self._consider(group)
        self.found.sort(key=lambda it: self.first[it.value.op])

    def _end_of(self, use: Operand, value: Value) -> int:
        op, parent = use.op, use.op.block.region.op
        if op.has("Terminator"):
            self._note_terminator(op, value)
        if op.has("ReturnLike") and parent is self._function:
            self._obstacles.setdefault(value, "it is returned")
        elif op.interface(TakesAddress):
            self._obstacles.setdefault(value, f"{described(op)} takes its address")
        elif use in self._frees and op.name != DEALLOC:
            self._obstacles.setdefault(value, f"{described(op)} frees it")
        is_lent = value in self._flow.lent
        if use in self._frees and not is_lent:
            return 0
        # It is needed for all of a loop, or of a region of several blocks, that it is defined outside of.
        end = max(self.last[user] for user in users_through(use))
        while op.block.region is not value.block.region and op is not self._function:
            op = op.block.region.op
            end = self.last[op] if _repeats(op) or any(it.blocks[1:] for it in op.regions) else end
        if op.block is not value.block:
            self._crossing.setdefault(value.block.region.op, []).append(value)
        # Unknown code may hold on to it until it is freed.
        is_freed = any(it in self._frees for it in value.uses) if is_lent else True
        return end if is_freed else self.last[value.block.region.op]

    def _note_terminator(self, end: Operation, value: Value) -> None:
        parent = end.block.region.op
        if end.parsed.successors:
            self._crossing.setdefault(parent, []).append(value)
        if is_loop(parent) or (end.parsed.successors and end.block in blocks_on_cycles(end.block.region)):
            self._passed_round.setdefault(parent, []).append(value)

    def _givers_within(self, op: Operation, values: list[Value]) -> list[Value]:
        """The values, and all inside the op that they may get their buffers from."""
        found = [it for it in dict.fromkeys(values) if self.first[op] <= self.first[it.op] <= self.last[op]]
        seen = set(found)
        for value in found:
            for giver in self._flow.givers.get(value, ()):
                if giver not in seen and self.first[op] <= self.first.get(giver.op, -1) <= self.last[op]:
                    seen.add(giver)
                    found.append(giver)
        return found

    def _may_run_again(self, allocation: Operation, within: Operation) -> bool:
        while allocation is not within and allocation.block.region.op is not within:
            allocation = allocation.block.region.op
        return is_loop(within) or allocation.block in blocks_on_cycles(allocation.block.region)

    def _spread_ends(self) -> None:
        """A buffer is needed as long as any value that it may flow to."""
        settled = set()
        for start in sorted(self._ends, key=self._ends.__getitem__, reverse=True):
            pending = [start] * (start not in settled)
            settled.add(start)
            for value in pending:
                self._ends[value] = self._ends[start]
                givers = [
                    it for it in self._flow.givers.get(value, ()) if it not in settled and it in self._ends
                ]
                settled.update(givers)
                pending += givers

    def _consider(self, group: list[Value]) -> None:
        """The deallocs go, so all that one of them may free has to be in the arena."""
        buffers = [*filter(allocates_on_heap, group)]
        reasons = {it: reason for it in buffers if (reason := self._obstacle(it))}
        deallocs = [use.op for value in group for use in value.uses if use in self._frees]
        freed = {use.value: "" for op in deallocs for use in op.operands if use.value}
        self._flow.spread(freed)
        starts = [it for it in freed if not self._flow.givers.get(it) or it.op.has("CallOpInterface")]
        if other := next((it for it in starts if it in reasons or not allocates_on_heap(it)), None):
            shared = f"a dealloc may free either it or {other.name}"
            reasons = {it: shared for it in buffers if it in freed} | reasons
            deallocs = []
        self.left_out.update(reasons)
        for value in buffers:
            if value not in reasons:
                self.found.append(self._candidate(value, deallocs))
                deallocs = []

    def _obstacle(self, value: Value) -> str:
        op, type_ = value.op, value.type
        if op.name != "memref.alloc" or not isinstance(type_, MemRefType):
            return f"it comes from {op.name}"
        if reason := self._obstacles.get(value):
            return reason
        if (size := Evaluation({}).bytes_of(value)) is None:
            return "its size is not static"
        if size > _LARGEST:
            return "no machine could hold it"
        if size > self._largest:
            return "it is large, and a run may not need it at all"
        if type_.layout:
            return "it has a layout"
        for outer in self._around(op):
            if not finishes_regions(outer) or not outer.interface(RegionFlow):
                return f"it is allocated inside {described(outer)}"
            if _is_parallel(outer) and not all(threads_of(outer)):
                return f"the number of threads of {described(outer)} is not static"
        threads = prod(len(it) for loop in filter(_is_parallel, self._around(op)) for it in threads_of(loop))
        is_too_much = threads > 1 and threads * size > _MOST_FOR_THREADS
        return f"each of {threads:,} threads would need a place for it" if is_too_much else ""

    def _is_always_made(self, op: Operation) -> bool:
        for outer in (*self._around(op), self._function):
            flow = outer.interface(RegionFlow)
            if op.block is not op.block.region.blocks[0]:
                return False
            if flow and (
                flow.branches
                or (flow.trip_count(outer) == 0 or (flow.repeats(outer) and not flow.trip_count(outer)))
            ):
                return False
            op = outer
        return True

    def _around(self, op: Operation) -> Iterator[Operation]:
        while (op := op.block.region.op) is not self._function:
            yield op

    def _candidate(self, value: Value, deallocs: list[Operation]) -> Candidate:
        op, type_ = value.op, value.type
        assert isinstance(type_, MemRefType)
        stated, width = op.attributes.get("alignment"), element_bytes(type_.element) or 1
        alignment = max(stated.value if isinstance(stated, IntegerAttr) else 0, width & -width)
        first, last = self.first[op], max(self._ends[value], self.first[op])
        if region_op := self._spans.get(value):
            first, last = min(first, self.first[region_op]), max(last, self.last[region_op])
        loops = tuple(filter(_is_parallel, self._around(op)))[::-1]
        return Candidate(
            value, Request(Evaluation({}).bytes_of(value) or 0, alignment, first, last), loops, deallocs
        )


def threads_of(loop: Operation) -> list[range]:
    """The values of each counter, or none where they are not static."""
    return [Evaluation({}).values(counter) or range(0) for counter in counters_of(loop)] or [range(0)]


def _repeats(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return flow is None or flow.repeats(op)


def _is_parallel(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return flow is not None and flow.is_parallel(op)
