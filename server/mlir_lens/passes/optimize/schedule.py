"""Reorders independent ops where that lowers the most that a block has live.

An op that grows memory moves down to its first use, and one that shrinks it moves up to its inputs.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from mlir_lens.analysis.costs import Size, size_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.passes.cse import effects_within
from mlir_lens.passes.optimize import chains
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.destinations import does_work
from mlir_lens.passes.optimize.improvement import Improvement
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.declined import described
from mlir_lens.rewrite.rewriter import Rewriter

_MOST_MOVED = 32


class _Move(NamedTuple):
    """`ops` go in front of `anchor`, and `gain` bytes fewer are live at the places that they pass."""

    ops: Sequence[Operation]
    anchor: Operation
    passed: range
    gain: int


class _Life(NamedTuple):
    size: int
    users: Sequence[Operation]


def reorderings(uses: Uses, block: Block) -> list[Improvement]:
    """Only those that bear on the block's peak, and none unless they lower it together."""
    schedule = _Schedule(uses, block)
    levels = schedule.levels(())
    peak = max(levels, default=0)
    # Most blocks have nothing that could move past their peak, and a look at those few ops tells.
    if not peak or not schedule.can_move_past(levels.index(peak)):
        return []
    moves = [*schedule.moves()]
    lowest = max(schedule.levels(moves))
    moves = [move for move in moves if max(levels[move.passed.start : move.passed.stop]) > lowest]
    return [*map(_improvement, moves)] if max(schedule.levels(moves)) < peak else []


def _improvement(move: _Move) -> Improvement:
    op = move.ops[-1]
    title = f"Move {op.results[0].name} in front of {described(move.anchor)}"
    return Improvement(op, title, "{} less is live in between", Size(move.gain), partial(_move, move))


def _move(move: _Move, rewriter: Rewriter) -> None:
    builder = rewriter.before(move.anchor)
    for op in move.ops:
        builder.put(op)


class _Schedule:
    """Takes each computed tensor for a buffer of its own, which is what the later rewrites start from."""

    def __init__(self, uses: Uses, block: Block) -> None:
        self._uses, self._block = uses, block
        self._place = {op: number for number, op in enumerate(block.ops)}
        self._lives: dict[Value, _Life] = {}
        for op in filter(does_work, block.ops):
            checkpoint()
            for result in (result for result in op.results if result.is_tensor):
                users = [block.ancestor_of(use.op) or block.ops[-1] for use in uses.of(result)]
                self._lives[result] = _Life(size_of(result).amount, users or [op])
        self._work_before = [0, *accumulate(map(does_work, block.ops))]
        # The ops of the moves so far, and those that these moves count on to stay where they are.
        self._moved: set[Operation] = set()
        self._needed: set[Operation] = set()

    def levels(self, moves: Sequence[_Move]) -> list[int]:
        arriving: dict[Operation, list[Operation]] = {}
        for move in moves:
            arriving.setdefault(move.anchor, []).extend(move.ops)
        moved = {op for move in moves for op in move.ops}
        order = [it for op in self._block.ops if op not in moved for it in (*arriving.get(op, ()), op)]
        place, steps = {op: number for number, op in enumerate(order)}, [0] * (len(order) + 1)
        for value, (size, users) in self._lives.items():
            steps[place[value.op]] += size
            steps[max(map(place.__getitem__, users)) + 1] -= size
        return [*accumulate(steps)]

    def can_move_past(self, place: int) -> bool:
        waiting = [
            (value, life)
            for value, life in self._lives.items()
            if self._place[value.op] <= place <= max(map(self._place.__getitem__, life.users))
        ]
        users = (result for _, life in waiting for user in life.users for result in user.results)
        moves = map(
            self._move_of, [*(value for value, _ in waiting), *filter(self._lives.__contains__, users)]
        )
        return any(move and place in move.passed for move in moves)

    def _move_of(self, value: Value) -> _Move | None:
        return (self._sinking(value) or self._rising(value)) if len(value.op.results) == 1 else None

    def moves(self) -> Iterator[_Move]:
        """No two touch the same op, so any of them can be made without the others."""
        for value in reversed(self._lives):
            checkpoint()
            move = self._move_of(value)
            if move and self._is_free(move):
                self._moved.update(move.ops)
                self._needed.update([move.anchor, *(it.op for op in move.ops for it in _inputs(op))])
                yield move

    def _sinking(self, value: Value) -> _Move | None:
        while len(value.uses) == 1 and (view := next(iter(value.uses[0].op.results), None)):
            if chains.viewed(view) is not value or view.block is not self._block:
                break
            value = view
        users = [self._block.ancestor_of(use.op) or self._block.ops[-1] for use in value.uses]
        base = chains.base_of(value)
        anchor = min(users, key=self._place.__getitem__, default=base.op)
        passed = range(self._place[base.op] + 1, self._place[anchor])
        if not self._has_work(passed):
            return None
        group, kept = [value.op], set()
        for op in group:
            for given in _inputs(op):
                is_private = (
                    not given.is_argument and given.block is self._block and len(given.op.results) == 1
                )
                is_private = is_private and given.is_tensor and all(use.op is op for use in given.uses)
                if is_private and given.op not in group and len(group) < _MOST_MOVED and _is_pure(given.op):
                    group.append(given.op)
                elif given.is_tensor and given.op not in group:
                    kept.add(chains.base_of(given))
        lengthened = [self._lives[it] for it in kept if it in self._lives]
        cost = sum(
            size for size, users in lengthened if max(map(self._place.__getitem__, users)) < passed.stop
        )
        gain = self._lives[base].size - cost
        if gain <= 0 or base.op not in group or any(map(self._is_accumulator, kept)):
            return None
        return _Move(sorted(group, key=self._place.__getitem__), anchor, passed, gain)

    def _rising(self, value: Value) -> _Move | None:
        op, place = value.op, self._place
        given = [*_inputs(op)]
        lives = [self._lives[base] for base in {chains.base_of(it) for it in given} if base in self._lives]
        dying = [life for life in lives if max(life.users, key=place.__getitem__) is op]
        gain = sum(life.size for life in dying) - self._lives[value].size
        if gain <= 0:
            return None
        group = [op]
        for member in group:
            group += [
                it.op
                for it in dict.fromkeys(_inputs(member))
                if it.op in place
                and not it.is_argument
                and len(it.uses) == 1
                and not does_work(it.op)
                and _is_pure(it.op)
            ]
        needed = [it.op for member in group for it in _inputs(member) if not it.is_argument]
        needed += [user for life in dying for user in life.users]
        ready = max(
            place[it]
            for it in [*needed, *(chains.base_of(it).op for it in given)]
            if it in place and it not in group
        )
        passed = range(ready + 1, place[op])
        between = (
            [it for it in self._block.ops[passed.start : passed.stop] if it not in group]
            if self._has_work(passed)
            else []
        )
        # What it passes may be an assertion that guards it.
        if not between or not all(map(_is_pure, between)):
            return None
        if any(
            self._uses.facts.access(use).writes and use.value in self._lives
            for use in op.operands
            if use.is_tensor
        ):
            return None
        later = sorted((it for it in group if place[it] > place[between[0]]), key=place.__getitem__)
        return _Move(later, between[0], passed, gain)

    def _has_work(self, passed: range) -> bool:
        return bool(passed) and self._work_before[passed.start] < self._work_before[passed.stop]

    def _is_accumulator(self, base: Value) -> bool:
        """A read that moves behind a write to its tensor would cost a copy."""
        return not (chains.is_blank(base) or chains.is_fill(base)) and self._uses.is_written(base)

    def _is_free(self, move: _Move) -> bool:
        inputs = {it.op for op in move.ops for it in _inputs(op)}
        is_apart = self._needed.isdisjoint(move.ops) and self._moved.isdisjoint(
            [*move.ops, move.anchor, *inputs]
        )
        return is_apart and all(map(_is_pure, move.ops))


def _inputs(op: Operation) -> Iterator[Value]:
    """What the op and its regions take from outside."""
    within = dict.fromkeys(op.walk())
    values = (value_of(use) for inner in within for use in inner.operands)
    return (value for value in values if value.op not in within)


def _is_pure(op: Operation) -> bool:
    return not op.has("Terminator") and effects_within(op) == []
