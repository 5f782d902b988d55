"""Runs a function's control flow without its data. Both ways of a branch run, each under its condition."""

from collections.abc import Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import finishes_regions
from mlir_lens.analysis.memory.bindings import Binding, merged
from mlir_lens.analysis.memory.block_order import Cycle, running_order
from mlir_lens.analysis.memory.conditions import ALWAYS, NEVER, Condition, any_of, both, negated, without
from mlir_lens.analysis.memory.recorder import Recorder
from mlir_lens.analysis.memory.repetition import Repetition, without_numbers
from mlir_lens.analysis.memory.trace import (
    BlockRun,
    Footing,
    Round,
    Target,
    pointer_in,
)
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.control_flow import Branch, RegionFlow
from mlir_lens.interfaces.execution import Chooses, Counts, RepeatsWhile
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.types import I1
from mlir_lens.pausing import checkpoint

_MOST_EXACT_ROUNDS = 64

Edge = tuple[Condition, Sequence[Binding]]


class Plan(NamedTuple):
    """The ops of a block that matter, and whether they or those within them allocate, free or branch."""

    ops: Sequence[Operation]
    changes_buffers: bool
    depends_on_numbers: bool


class ControlFlow(Recorder):
    """A subclass says which ops matter, and runs those that hold no control flow."""

    def __init__(self) -> None:
        super().__init__()
        self.exits: list[tuple[Operation, Condition]] = []

    def plan(self, block: Block) -> Plan:
        raise NotImplementedError

    def run_op(self, op: Operation) -> None:
        raise NotImplementedError

    def leave(self, end: Operation) -> None:
        """Called for a terminator that leaves its region, before its operands are passed on."""
        raise NotImplementedError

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
        around: tuple[Cycle, Repetition] | None,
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
        around: tuple[Cycle, Repetition] | None,
    ) -> None:
        end, ops = block.terminator, self.plan(block).ops
        run = BlockRun(block.ops[-1] if block.ops else block.region.op)
        is_repeat = block in self.depths
        self.spent += (len(ops) + 1) * is_repeat
        self.depths[block] = len(self.loops), len(self.block_runs)
        self.block_runs.append(run)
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
        self.block_runs.pop()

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
        self, op: Operation, edges: dict[Block, list[Edge]], around: tuple[Cycle, Repetition] | None
    ) -> None:
        blocks = [*map(op.block.region.block_named, op.parsed.successors)]
        ways, branch, path = (
            self._ways(op, len(blocks)),
            op.interface(Branch) if is_well_formed(op) else None,
            self.path,
        )
        if around:
            cycle, repetition = around
            stays = [block in cycle.members for block in blocks]
            ways = repetition.at_exit(ways, stays, lambda: op.block is _last_exit(cycle))
        if branch is None:
            self.leave(op)
        for at, (block, way) in enumerate(zip(blocks, ways, strict=True)):
            self.path = both(path, way)
            if block and self.path is not NEVER:
                passed = self.passed(branch.forwarded(op, at)) if branch else ()
                edges.setdefault(block, []).append((self.path, passed))

    def _cycle(self, cycle: Cycle, edges: dict[Block, list[Edge]], leaving: list[Edge]) -> None:
        repetition = self._begin(cycle.head.ops[-1], None, [*cycle.members])
        repetition.loop.is_assumed = False
        while not repetition.is_last and (cycle.head in edges or not repetition.rounds):
            arriving = edges.pop(cycle.head, [])
            self.path = any_of(condition for condition, _ in arriving) if arriving else self.path
            carried = repetition.start_round(self._joined(arriving), ends_itself=True)
            if arriving:
                edges[cycle.head] = [(self.path, carried)]
            for part in cycle.parts:
                self._part(part, edges, leaving, (cycle, repetition))
            repetition.end_round(self._joined(edges.get(cycle.head, ())))
        edges.pop(cycle.head, None)
        repetition.finish(None if repetition.loop.is_assumed else 0)

    def _while_loop(self, op: Operation) -> Sequence[Binding]:
        test, body = op.regions
        carried: Sequence[Binding] = self.passed(op.operands)
        repetition = self._begin(op, None, [*test.blocks, *body.blocks])
        repetition.loop.is_assumed = False
        while True:
            flag, *carried = self.run_region(test, repetition.start_round(carried, True)) or [None]
            goes_on = flag if isinstance(flag, Condition) else self.new_unknown(murky=True)
            ways = repetition.at_exit([goes_on, negated(goes_on)], [True, False], lambda: True)
            is_over = ways[0] is NEVER or repetition.is_last
            carried = carried if is_over else self.run_region(body, carried)
            repetition.end_round(carried)
            if is_over:
                repetition.loop.is_assumed |= goes_on is not NEVER
                repetition.finish(None if repetition.loop.is_assumed else 0)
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
            carried = repetition.start_round(carried, ends_itself=False)
            numbers = next(rounds) if repetition.is_exact else [None] * len(counters)
            yielded = self.run_region(body, [*numbers, *carried])
            carried = yielded if len(yielded) == len(carried) else carried
            repetition.end_round(carried)
        repetition.finish(None if trips is None else trips - repetition.rounds)
        return without_numbers(carried) if repetition.marks else carried

    def _is_free_input(self, use: Operand) -> bool:
        terms = (term[0] if isinstance(term, tuple) else term for term in self.evaluation.linear(use))
        return all(term == 1 or (isinstance(term, Value) and is_parameter(term)) for term in terms)

    def run_unknown_regions(self, op: Operation, is_modelled: bool) -> None:
        """They may run any number of times, and unless the op is modelled, at any later time."""
        start = len(self.steps)
        for region in () if op.has("IsolatedFromAbove") else op.regions:
            repetition = self._begin(op, None, ())
            is_known = op.parsed.understood and op.parsed.definition and not op.has("HasOnlyGraphRegion")
            footing = Footing.SURE if is_known else Footing.UNKNOWN
            self.round = Round(repetition.loop, self.round, self.path, footing, is_guarded=True)
            yielded = self.run_region(region, ())
            self.round = self.round.outer
            repetition.finish(None)
            for targets in filter(None, map(pointer_in, yielded)):
                self.escape(op, None, targets)
        if not is_modelled:
            buffers = {it.buffer: None for step in self.steps[start:] for it in step.targets}
            self.escape(op, None, tuple(map(Target, buffers)))

    def _begin(self, op: Operation, trips: int | None, blocks: Sequence[Block]) -> Repetition:
        return Repetition(self, op, trips, any(self.plan(block).changes_buffers for block in blocks))


def _last_exit(cycle: Cycle) -> Block | None:
    exits = (
        part
        for part in reversed(cycle.parts)
        if isinstance(part, Block) and not cycle.members.issuperset(part.successors)
    )
    return next(exits, None)
