"""Rounds of loops that have no counters of their own: while loops, and bodies that run for each element."""

from collections.abc import Iterator, Mapping
from itertools import product

from mlir_lens.analysis.memory.numbers import Evaluation, number_in
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.execution import RepeatsWhile, VisitsElements
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint

_MOST_ROUNDS = 1100


def implicit_loop_around(op: Operation) -> Operation | None:
    loops = (it for it in op.ancestors() if it.interface(RepeatsWhile) or it.interface(VisitsElements))
    loop = next(loops, None)
    return loop if loop and is_well_formed(loop) else None


def rounds_of(loop: Operation, known: Evaluation) -> Iterator[Mapping[Value, int]]:
    """The numbers of its first and last rounds, or of some of them. Each of these surely runs."""
    if model := loop.interface(VisitsElements):
        indices = model.indices(loop)
        sizes = {extent: number_in(known.extent(*extent)) for extent in indices.values()}
        for corner in product(*({0, size - 1} if size else () for size in sizes.values())):
            at = dict(zip(sizes, corner, strict=True))
            yield {index: at[extent] for index, extent in indices.items()}
    elif rounds := [*_while_rounds(loop, known)]:
        yield from (rounds[0], rounds[-1])


def _while_rounds(loop: Operation, outside: Evaluation) -> Iterator[Mapping[Value, int]]:
    before, after = loop.regions
    test, end = before.blocks[0].terminator, after.blocks[0].terminator
    if test is None or end is None or not test.operands:
        return
    numbers = [*map(outside.number, loop.operands)]
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        given = {it: n for it, n in zip(before.arguments, numbers, strict=False) if n is not None}
        goes_on, *passed = map(with_numbers(outside, given).number, test.operands)
        if not goes_on:
            return
        given |= {it: n for it, n in zip(after.arguments, passed, strict=False) if n is not None}
        yield given
        numbers = [*map(with_numbers(outside, given).number, end.operands)]


def with_numbers(outside: Evaluation, given: Mapping[Value, int]) -> Evaluation:
    known = dict(outside.known)
    known.update(given.items())
    return Evaluation(known)
