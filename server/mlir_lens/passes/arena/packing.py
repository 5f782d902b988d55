"""Places blocks that live for given times in as few bytes as it can."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from mlir_lens.pausing import checkpoint

# How many pairs of blocks may be compared in the search for a better order.
_EFFORT = 1_500_000
_MOST_TRIES = 200


class Request(NamedTuple):
    """It lives from `first` to `last`, both included."""

    size: int
    alignment: int
    first: int
    last: int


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
    good_enough = bound + bound // 200
    best: tuple[int, list[int], list[int]] | None = None
    order = orders[0]
    offsets: list[int] = []
    for attempt in range(tries):
        if attempt < len(orders):
            order = orders[attempt]
        else:
            assert best
            order, offsets = best[1:] if attempt == len(orders) else (order, offsets)
            order = sorted(order, key=lambda at: offsets[at] + requests[at].size <= good_enough)
        offsets = _placed(requests, neighbours, order)
        height = max((offset + it.size for offset, it in zip(offsets, requests, strict=True)), default=0)
        best = best if best and best[0] <= height else (height, order, offsets)
        if height <= good_enough:
            break
    assert best
    return best[2]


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
