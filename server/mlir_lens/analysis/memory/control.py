"""Runs a function's control flow without its data: both ways of a branch, and a few rounds of a loop.

Both ways of a branch run one after the other, each under its condition. A loop runs round by round while
its counters are known and matter, and within a budget. After that a round with unknown counters stands for
all the rest, and is repeated only if it changed which buffers there are.
"""

from collections.abc import Callable, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import finishes_regions
from mlir_lens.analysis.memory.bindings import Binding, Bindings, merged
from mlir_lens.analysis.memory.block_order import Cycle, running_order
from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, any_of, both, negated, without
from mlir_lens.analysis.memory.trace import (
    BlockRun,
    Buffer,
    Footing,
    Loop,
    Pointer,
    Round,
    Step,
    StepKind,
    Target,
    pointer_in,
)
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.control_flow import Branch, RegionFlow
from mlir_lens.interfaces.execution import Chooses, Counts, RepeatsWhile
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.types import I1, DialectType
from mlir_lens.pausing import checkpoint

# How many ops may run again in later rounds: with known counters, and at all.
_EXACT_BUDGET = 6_000
_BUDGET = 40_000
_MOST_EXACT_ROUNDS = 64
# A value that may be more buffers than this is followed no further.
MOST_TARGETS = 12

Edge = tuple[Condition, Sequence[Binding]]


class Plan(NamedTuple):
    """The ops of a block that matter, and whether they or those within them allocate, free or branch."""

    ops: Sequence[Operation]
    changes_buffers: bool
    depends_on_numbers: bool


class _Repetition:
    """The state of one run of a loop. `marks` has the number of buffers at the start of each rough round."""

    def __init__(self, loop: Loop, is_exact: bool, first_buffer: int) -> None:
        self.loop = loop
        self.is_exact = is_exact
        self.first_buffer = first_buffer
        self.rounds = 0
        self.marks: list[int] = []
        self.carried: list[Sequence[Binding]] = []
        self.passed_on: Sequence[Binding] = ()
        self.is_steady = False
        self.is_last = False
        self.footing = Footing.UNKNOWN
        self.changed_before = 0


class ControlFlow(Bindings):
    """A subclass says which ops matter, and runs those that hold no control flow."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.buffers: list[Buffer] = []
        self.exits: list[tuple[Operation, Condition]] = []
        self.path = ALWAYS
        self.round: Round | None = None
        self.is_vague = False
        # The earliest time of a buffer that was freed, or had a memref stored in it, in this round.
        self.oldest_changed = 0
        self._loops: list[Loop] = []
        self._block_runs: list[BlockRun] = []
        self._depths: dict[Block, tuple[int, int]] = {}
        self._spent = 0

    def plan(self, block: Block) -> Plan:
        raise NotImplementedError

    def run_op(self, op: Operation) -> None:
        raise NotImplementedError

    def binding(self, use: Operand) -> Binding:
        raise NotImplementedError

    def leave(self, end: Operation) -> None:
        """Called for a terminator that leaves its region, before its operands are passed on."""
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
        loop, scope = None, self._block_runs[-1] if self._block_runs else None
        if use and use.value and use not in self.pointers and (depths := self._depths.get(use.value.block)):
            loop = self._loops[depths[0]] if depths[0] < len(self._loops) else None
            scope = self._block_runs[depths[1]] if depths[1] < len(self._block_runs) else scope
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
                self.escape(self._block_runs[-1].last_op, None, targets)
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

    def run_regions(self, op: Operation) -> bool:
        """False for an op whose control flow is not known, whose results are left to the caller."""
        flow = op.interface(RegionFlow)
        if op.interface(Counts) and op.regions[0].blocks:
            results = self._counted_loop(op)
        elif op.interface(RepeatsWhile) and len(op.regions) == 2:
            results = self._while_loop(op)
        elif flow and flow.branches:
            results = self._branches(op)
        elif flow and not flow.repeats(op) and len(op.regions) == 1:
            results = self.run_region(op.regions[0], self.passed(flow.entering(op)))
        else:
            self.run_unknown_regions(op, finishes_regions(op))
            return False
        self.receive(op.results, results)
        return True

    def run_region(self, region: Region, arguments: Sequence[Binding]) -> Sequence[Binding]:
        """What it yields. The path is the same afterwards, even if some way through never ends."""
        if not region.blocks:
            return ()
        path = self.path
        leaving: list[Edge] = []
        edges: dict[Block, list[Edge]] = {region.blocks[0]: [(path, arguments)]}
        is_plain = len(region.blocks) == 1 and not region.blocks[0].successors
        for part in region.blocks if is_plain else running_order(region):
            self._part(part, edges, leaving, None)
        self.path = path
        return self._joined(leaving)

    def _joined(self, edges: Sequence[Edge]) -> Sequence[Binding]:
        if len(edges) == 1:
            return edges[0][1]
        columns = zip(*(bindings for _, bindings in edges), strict=False)
        return [merged([(edge[0], it) for edge, it in zip(edges, column, strict=True)]) for column in columns]

    def _part(
        self,
        part: Block | Cycle,
        edges: dict[Block, list[Edge]],
        leaving: list[Edge],
        around: tuple[Cycle, _Repetition] | None,
    ) -> None:
        if isinstance(part, Cycle):
            self._cycle(part, edges, leaving)
        elif arriving := edges.pop(part, None):
            self.path = any_of(condition for condition, _ in arriving)
            self._block(part, self._joined(arriving), edges, leaving, around)

    def _block(
        self,
        block: Block,
        arguments: Sequence[Binding],
        edges: dict[Block, list[Edge]],
        leaving: list[Edge],
        around: tuple[Cycle, _Repetition] | None,
    ) -> None:
        end, ops = block.terminator, self.plan(block).ops
        run = BlockRun(block.ops[-1] if block.ops else block.region.op)
        is_repeat = block in self._depths
        self._spent += (len(ops) + 1) * is_repeat
        self._depths[block] = len(self._loops), len(self._block_runs)
        self._block_runs.append(run)
        self.enter(block)
        self.receive(block.arguments, arguments)
        for op in ops:
            checkpoint()
            self.run_op(op)
        if block.successors:
            self._jump(block.ops[-1], edges, around)
        elif end:
            self.leave(end)
            leaving.append((self.path, self.passed(end.operands)))
        else:
            leaving.append((self.path, ()))
        run.end = len(self.steps)
        self._block_runs.pop()

    def _ways(self, op: Operation, count: int) -> list[Condition]:
        """When the op takes each of its regions or successors."""
        model = op.interface(Chooses) if is_well_formed(op) else None
        chosen = self.evaluation.chosen(op) if model else None
        selectors = model.selectors(op) if model else ()
        if count == 1 or chosen is not None:
            return [ALWAYS if way == (chosen or 0) else NEVER for way in range(count)]
        if model and count == 2 and len(selectors) == 1 and selectors[0].type == I1:
            flag = self.flag(selectors[0])
            ways = [flag, negated(flag)] if model.chosen(op, [1]) == 0 else [negated(flag), flag]
        else:
            ways, rest = [], ALWAYS
            for _ in range(count - 1):
                ways.append(both(rest, self.new_unknown()))
                rest = without(rest, ways[-1])
            ways.append(rest)
        self.is_vague |= ALWAYS not in ways
        return ways

    def _branches(self, op: Operation) -> Sequence[Binding]:
        path, edges = self.path, []
        for at, way in enumerate(
            self._ways(op, max(len(op.regions), 1 + (op.interface(Chooses) is not None)))
        ):
            self.path = both(path, way)
            if self.path is not NEVER and at < len(op.regions):
                edges.append((way, self.run_region(op.regions[at], ())))
        self.path = path
        return self._joined(edges)

    def _jump(
        self, op: Operation, edges: dict[Block, list[Edge]], around: tuple[Cycle, _Repetition] | None
    ) -> None:
        blocks = [*map(op.block.region.block_named, op.shape.successors)]
        ways, branch, path = (
            self._ways(op, len(blocks)),
            op.interface(Branch) if is_well_formed(op) else None,
            self.path,
        )
        if around:
            cycle, repetition = around
            stays = [block in cycle.members for block in blocks]
            ways = self._at_exit(ways, stays, repetition, lambda: op.block is _last_exit(cycle))
        if branch is None:
            self.leave(op)
        for at, (block, way) in enumerate(zip(blocks, ways, strict=True)):
            self.path = both(path, way)
            if block and self.path is not NEVER:
                passed = self.passed(branch.forwarded(op, at)) if branch else ()
                edges.setdefault(block, []).append((self.path, passed))

    def _at_exit(
        self, ways: list[Condition], stays: list[bool], repetition: _Repetition, is_last: Callable[[], bool]
    ) -> list[Condition]:
        """Where we cannot tell whether a loop goes on, it does so until its last round."""
        if all(stays) or not any(stays) or ALWAYS in ways:
            return ways
        repetition.loop.is_assumed, repetition.is_exact = True, False
        if repetition.is_last and not is_last():
            return ways
        wanted = not repetition.is_last
        kept = [way if stay == wanted else NEVER for way, stay in zip(ways, stays, strict=True)]
        first = stays.index(wanted)
        kept[first] = negated(any_of(kept[:first] + kept[first + 1 :]))
        return kept

    def _cycle(self, cycle: Cycle, edges: dict[Block, list[Edge]], leaving: list[Edge]) -> None:
        repetition = self._begin(cycle.head.ops[-1], None, [*cycle.members])
        repetition.loop.is_assumed = False
        while not repetition.is_last and (cycle.head in edges or not repetition.rounds):
            arriving = edges.pop(cycle.head, [])
            self.path = any_of(condition for condition, _ in arriving) if arriving else self.path
            carried = self._start_round(repetition, self._joined(arriving), ends_itself=True)
            if arriving:
                edges[cycle.head] = [(self.path, carried)]
            for part in cycle.parts:
                self._part(part, edges, leaving, (cycle, repetition))
            self._end_round(repetition, self._joined(edges.get(cycle.head, ())))
        edges.pop(cycle.head, None)
        self._finish(repetition, None if repetition.loop.is_assumed else 0)

    def _while_loop(self, op: Operation) -> Sequence[Binding]:
        test, body = op.regions
        carried: Sequence[Binding] = self.passed(op.operands)
        repetition = self._begin(op, None, [*test.blocks, *body.blocks])
        repetition.loop.is_assumed = False
        while True:
            flag, *carried = self.run_region(test, self._start_round(repetition, carried, True)) or [None]
            goes_on = flag if isinstance(flag, Condition) else self.new_unknown(murky=True)
            ways = self._at_exit([goes_on, negated(goes_on)], [True, False], repetition, lambda: True)
            is_over = ways[0] is NEVER or repetition.is_last
            carried = carried if is_over else self.run_region(body, carried)
            self._end_round(repetition, carried)
            if is_over:
                repetition.loop.is_assumed |= goes_on is not NEVER
                self._finish(repetition, None if repetition.loop.is_assumed else 0)
                return carried

    def _counted_loop(self, op: Operation) -> Sequence[Binding]:
        model, body = op.interface(Counts), op.regions[0]
        counters = model.counters(op) if model else ()
        ranges = [values for counter in counters if (values := self.evaluation.values(counter)) is not None]
        trips = prod(map(len, ranges)) if len(ranges) == len(counters) or not all(ranges) else None
        receivers = body.arguments[len(counters) :]
        carried: Sequence[Binding] = self.passed(op.operands[len(op.operands) - len(receivers) :])
        if trips == 0:
            return carried
        repetition = self._begin(op, trips, body.blocks)
        repetition.is_exact &= trips is not None and self.plan(body.blocks[0]).depends_on_numbers
        if trips is None and all(map(self._is_free_input, op.operands[: len(op.operands) - len(receivers)])):
            repetition.footing = Footing.FOR_SOME_ARGUMENTS
        rounds = product(*(islice(values, _MOST_EXACT_ROUNDS) for values in ranges))
        while repetition.rounds != trips and not repetition.is_steady and not repetition.is_last:
            repetition.is_exact &= not repetition.rounds or (trips or 0) <= _MOST_EXACT_ROUNDS
            carried = self._start_round(repetition, carried, ends_itself=False)
            numbers = next(rounds) if repetition.is_exact else [None] * len(counters)
            yielded = self.run_region(body, [*numbers, *carried])
            carried = yielded if len(yielded) == len(carried) else carried
            self._end_round(repetition, carried)
        self._finish(repetition, None if trips is None else trips - repetition.rounds)
        return _without_numbers(carried) if repetition.marks else carried

    def _is_free_input(self, use: Operand) -> bool:
        terms = (term[0] if isinstance(term, tuple) else term for term in self.evaluation.linear(use))
        return all(term == 1 or (isinstance(term, Value) and is_parameter(term)) for term in terms)

    def run_unknown_regions(self, op: Operation, is_modelled: bool) -> None:
        """They may run any number of times, and unless the op is modelled, at any later time."""
        start = len(self.steps)
        for region in () if op.has("IsolatedFromAbove") else op.regions:
            repetition = self._begin(op, None, ())
            is_known = op.shape.understood and op.shape.definition and not op.has("HasOnlyGraphRegion")
            footing = Footing.SURE if is_known else Footing.UNKNOWN
            self.round = Round(repetition.loop, self.round, self.path, footing, is_guarded=True)
            yielded = self.run_region(region, ())
            self.round = self.round.outer
            self._finish(repetition, None)
            for targets in filter(None, map(pointer_in, yielded)):
                self.escape(op, None, targets)
        if not is_modelled:
            buffers = {it.buffer: None for step in self.steps[start:] for it in step.targets}
            self.escape(op, None, tuple(map(Target, buffers)))

    def escape(self, op: Operation, use: Operand | None, targets: Pointer) -> None:
        self.note("escape", op, use, targets)
        for target in targets:
            target.buffer.is_lost = True
            target.buffer.slots.clear()

    def _begin(self, op: Operation, trips: int | None, blocks: Sequence[Block]) -> _Repetition:
        self._loops.append(Loop(op, len(self.steps), trips))
        changes = any(self.plan(block).changes_buffers for block in blocks)
        self.is_vague |= trips is None and changes
        return _Repetition(self._loops[-1], changes, len(self.buffers))

    def _start_round(
        self, repetition: _Repetition, carried: Sequence[Binding], ends_itself: bool
    ) -> Sequence[Binding]:
        loop, outer = repetition.loop, self.round
        repetition.is_exact &= self._spent < _EXACT_BUDGET
        if not repetition.is_exact:
            carried = _without_numbers(carried)
            is_spent = self._spent > _BUDGET and len(repetition.marks) >= ends_itself
            repetition.is_last = len(repetition.marks) >= 2 or repetition.is_steady or is_spent
            if repetition.is_last and repetition.marks and _flags(carried) != _flags(repetition.carried[-1]):
                carried = [None if isinstance(it, Condition) else it for it in carried]
            repetition.marks.append(len(self.buffers))
        repetition.carried.append(carried)
        footing = repetition.footing if loop.is_assumed and repetition.rounds else Footing.SURE
        is_guarded = outer is not None and (
            self.path != outer.path or (loop.is_assumed and self._varies(loop))
        )
        self.round = Round(loop, outer, self.path, footing, is_guarded)
        repetition.changed_before = self.oldest_changed
        self.oldest_changed = len(self.steps)
        return carried

    def _varies(self, loop: Loop) -> bool:
        """Whether how often it runs may depend on a round of a loop around it."""
        blocks = (
            use.value.block for use in loop.op.operands if use.value and self.evaluation.number(use) is None
        )
        return not loop.op.interface(Counts) or any(self._depths.get(block, (0, 0))[0] for block in blocks)

    def _end_round(self, repetition: _Repetition, carried: Sequence[Binding]) -> None:
        assert self.round
        self.round = self.round.outer
        repetition.rounds += 1
        if repetition.marks:
            repetition.is_steady = (
                self.oldest_changed >= repetition.loop.start
                and _without_numbers(carried) == repetition.carried[-1]
                and not any(map(_is_left_over, self.buffers[repetition.marks[-1] :]))
            )
        repetition.passed_on = carried
        self.oldest_changed = min(self.oldest_changed, repetition.changed_before)

    def _finish(self, repetition: _Repetition, skipped: int | None) -> None:
        """Account for the rounds that were not run, whose number may be unknown."""
        loop, marks = self._loops.pop(), repetition.marks
        if skipped != 0 and not (repetition.is_steady and repetition.rounds <= 1):
            last = _buffers_in(repetition.passed_on)
            rows = [*repetition.carried, repetition.passed_on]
            columns = (column for column in zip(*filter(None, rows), strict=False) if len(set(column)) > 1)
            carried = _buffers_in([binding for column in columns for binding in column])
            # What the last round but one left behind, so did each round that was skipped.
            middle = (
                self.buffers[marks[-2] : marks[-1]] if marks[1:] else self.buffers[repetition.first_buffer :]
            )
            for buffer in () if repetition.is_steady else filter(_is_left_over, middle):
                if buffer not in last:
                    buffer.count = (
                        None if skipped is None or not buffer.count else buffer.count * (skipped + 1)
                    )
            steps = self.steps[loop.start :] if self.oldest_changed < loop.start else ()
            changed = {it.buffer for step in steps if step.kind in ("free", "write") for it in step.targets}
            older = [it for it in (*carried, *changed) if it.time < loop.start]
            for buffer in older:
                buffer.slots.clear()
            freed = [it for it in older if it in carried or it.held != it.born]
            self.note("doubt", loop.op, None, tuple(map(Target, sorted(set(freed), key=lambda it: it.time))))
        loop.end = len(self.steps)


def _last_exit(cycle: Cycle) -> Block | None:
    exits = (
        part
        for part in reversed(cycle.parts)
        if isinstance(part, Block) and not cycle.members.issuperset(part.successors)
    )
    return next(exits, None)


def _buffers_in(bindings: Sequence[Binding]) -> set[Buffer]:
    return {target.buffer for binding in bindings for target in pointer_in(binding)}


def _is_left_over(buffer: Buffer) -> bool:
    return buffer.origin.is_allocated and buffer.held is not NEVER and not buffer.is_managed


def _flags(bindings: Sequence[Binding]) -> list[Binding]:
    return [it for it in bindings if isinstance(it, Condition)]


def _without_numbers(bindings: Sequence[Binding]) -> Sequence[Binding]:
    return [None if isinstance(it, int) else it for it in bindings]
