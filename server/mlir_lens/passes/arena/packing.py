"""Places blocks that live for given times in as few bytes as it can."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from mlir_lens.pausing import checkpoint

# How many pairs of blocks may be compared in the search for a better order.
_EFFORT = 1_500_000
_MOST_TRIES = 1500


class Request(NamedTuple):
    """It lives from `first` to `last`, both included."""

    size: int
    alignment: int
    first: int
    last: int


class _Attempt(NamedTuple):
    """`excess` sums how far the blocks that are `too_high` stick out."""

    excess: int
    height: int
    order: list[int]
    offsets: list[int]
    too_high: list[int]


def rounded_up(number: int, alignment: int) -> int:
    return -(-number // alignment) * alignment


def most_live(requests: Sequence[Request]) -> int:
    """No packing is smaller."""
    changes = sorted(it for size, _, first, last in requests for it in ((first, size), (last + 1, -size)))
    return max(accumulate(change for _, change in changes), default=0)


def packed(requests: Sequence[Request]) -> list[int]:
    """The offsets. Blocks go in one at a time, each as low as it fits, and only their order is searched for.

    After a few usual orders, those that stick out over the bound move forward, until none does.
    """
    neighbours, bound = _neighbours(requests), most_live(requests)
    cost = len(requests) + sum(map(len, neighbours))
    tries = max(min(_EFFORT // max(cost, 1), _MOST_TRIES), 1)
    keys: list[Callable[[Request], tuple[int, int]]] = [
        lambda it: (-it.size, it.first),
        lambda it: (-it.size, it.first - it.last),
        lambda it: (it.first - it.last, -it.size),
        lambda it: (-it.size * (it.last - it.first + 1), it.first),
        lambda it: (it.first, -it.size),
    ]
    orders = [sorted(range(len(requests)), key=lambda at: key(requests[at])) for key in keys[:tries]]
    # Padding for alignment may keep every order a little above the bound.
    good_enough = bound + bound // 100

    def attempt(order: list[int]) -> _Attempt:
        offsets = _placed(requests, neighbours, order)
        ends = [offset + it.size for offset, it in zip(offsets, requests, strict=True)]
        too_high = [at for at, end in enumerate(ends) if end > good_enough]
        excess = sum(ends[at] - good_enough for at in too_high)
        return _Attempt(excess, max(ends, default=0), order, offsets, too_high)

    best = current = attempt(orders[0])
    # Seeded, so that a layout is the same in every run.
    random = Random(0)
    for number in range(1, tries):
        if not best.too_high:
            break
        if number < len(orders):
            found = attempt(orders[number])
        else:
            # All at once makes quick progress in a long function, and one at a time finds the last steps.
            chosen = current.too_high if number % 4 == 0 else [random.choice(current.too_high)]
            found = attempt(_brought_forward(current.order, chosen, neighbours, random))
        current = found if found.excess <= current.excess else current
        best = found if found.height < best.height else best
    return best.offsets


def _brought_forward(
    order: list[int], chosen: Sequence[int], neighbours: Sequence[Sequence[int]], random: Random
) -> list[int]:
    """Each chosen block, or one that is in its way, comes just before one that it meets."""
    rank: dict[int, float] = {at: number for number, at in enumerate(order)}
    for at in chosen:
        moved = random.choice([at, at, *neighbours[at]][: random.choice([2, None])])
        rank[moved] = rank[random.choice([moved, *neighbours[moved]])] - 0.5
    return sorted(order, key=rank.__getitem__)


def _neighbours(requests: Sequence[Request]) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in requests]
    live: list[int] = []
    for at in sorted(range(len(requests)), key=lambda at: requests[at].first):
        checkpoint()
        live = [other for other in live if requests[other].last >= requests[at].first]
        found[at] += live
        for other in live:
            found[other].append(at)
        live.append(at)
    return found


def _placed(
    requests: Sequence[Request], neighbours: Sequence[Sequence[int]], order: Sequence[int]
) -> list[int]:
    taken: list[tuple[int, int] | None] = [None] * len(requests)
    for at in order:
        checkpoint()
        size, alignment, offset = requests[at].size, requests[at].alignment, 0
        for start, end in sorted(filter(None, map(taken.__getitem__, neighbours[at]))):
            if start >= offset + size:
                break
            if end > offset:
                offset = rounded_up(end, alignment)
        taken[at] = offset, offset + size
    return [place[0] if place else 0 for place in taken]
