"""Where the bands of the memory picture go: in steps from left to right, and in bytes from the floor up.

A step is an op that allocates or touches a buffer. The buffers that are live at a step lie on one another.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mlir_lens.analysis.lifetimes import Lifetime, Timeline
from mlir_lens.pausing import checkpoint

# A buffer of dynamic size is drawn as this part of the peak.
_SHARE_OF_DYNAMIC = 8


class Run(NamedTuple):
    """Some columns in which a band stays at one level."""

    start: int
    stop: int
    bottom: int


class Band(NamedTuple):
    buffer: Lifetime
    height: int
    runs: list[Run]


class Stacks(NamedTuple):
    """`tops` has the height of each column's bands, and `totals` that with all that has no band."""

    bands: list[Band]
    tops: list[int]
    totals: list[int]


def _dynamic_counts(timeline: Timeline) -> list[int]:
    """How many buffers of dynamic size are live at each place."""
    changes = [0] * (len(timeline.ops) + 1)
    for buffer in timeline.lifetimes:
        if buffer.allocated and buffer.size.bytes is None:
            changes[buffer.first] += 1
            changes[buffer.last + 1] -= 1
    return [*accumulate(changes[:-1])]


def peak_of(timeline: Timeline) -> int:
    """Among places with the most bytes, one with the most buffers of dynamic size."""
    amounts = [*zip(timeline.usage, _dynamic_counts(timeline), strict=True)]
    most = max(amounts)
    return timeline.peak_place if amounts[timeline.peak_place] == most else amounts.index(most)


def steps_of(timeline: Timeline) -> list[int]:
    """The places in the timeline that get a step."""
    place_of = {op: place for place, op in enumerate(timeline.ops)}
    return sorted(
        {place_of[event.op] for buffer in timeline.lifetimes for event in buffer.events}
        | {buffer.first for buffer in timeline.lifetimes if buffer.allocated}
        | {peak_of(timeline), len(timeline.ops) - 1}
    )


def sampled(places: Sequence[int], amounts: Sequence[int], most: int, kept: int = -1) -> list[int]:
    """At most so many of the places, evenly spread. Of neighbours, `kept` or else the fullest stays."""
    if len(places) <= most:
        return [*places]
    bounds = [len(places) * number // most for number in range(most + 1)]
    return [
        max(places[start:stop], key=lambda place: (place == kept, amounts[place]))
        for start, stop in pairwise(bounds)
    ]


def _columns_of(buffer: Lifetime, places: Sequence[int]) -> range:
    return range(bisect_left(places, buffer.first), bisect_right(places, buffer.last))


def stack(timeline: Timeline, places: Sequence[int], pixels: int) -> Stacks:
    """`places` go by column. A buffer that would be under one of the chart's `pixels` high gets no band."""
    nominal = max(max(timeline.usage) // _SHARE_OF_DYNAMIC, 1)
    spans = {
        it: columns for it in timeline.lifetimes if it.allocated and (columns := _columns_of(it, places))
    }
    dynamic = _dynamic_counts(timeline)
    totals = [timeline.usage[place] + dynamic[place] * nominal for place in places]
    highest, tops, bands = max(totals), [0] * len(places), []
    # With the longest lives at the bottom, few bands have to move.
    for buffer in sorted(spans, key=lambda it: (it.size.bytes is None, it.first - it.last)):
        height = nominal if buffer.size.bytes is None else buffer.size.bytes
        if not height or height * pixels < highest:
            continue
        runs: list[Run] = []
        for column in spans[buffer]:
            if runs and runs[-1].bottom == tops[column]:
                runs[-1] = Run(runs[-1].start, column + 1, tops[column])
            else:
                runs.append(Run(column, column + 1, tops[column]))
            tops[column] += height
        bands.append(Band(buffer, height, runs))
        checkpoint()
    return Stacks(bands, tops, [*map(max, tops, totals)])


def in_arena(offsets: Mapping[Lifetime, int], size: int, places: Sequence[int]) -> Stacks:
    """Each buffer stays at its offset in one allocation of `size` bytes."""
    bands = [
        Band(buffer, buffer.size.bytes or 0, [Run(columns.start, columns.stop, offset)])
        for buffer, offset in offsets.items()
        if (columns := _columns_of(buffer, places))
    ]
    return Stacks(bands, [size] * len(places), [size] * len(places))
