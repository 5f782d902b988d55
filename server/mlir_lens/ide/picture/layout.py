"""Where the bars of the memory picture go.

Each op that allocates or touches a buffer is a column. A long function wraps into strips, as text does.
"""

from bisect import bisect_left, bisect_right
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from mlir_lens.analysis.lifetimes import Event, Lifetime, Timeline
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint

_MOST_COLUMNS = 84
_MOST_NAMED_ROWS = 16
_THINNEST_BAR = 8
_TALLEST_BAR = 64
# The heights of the largest buffer when each has a row, and of a fairly large one when they are packed.
_LARGEST_IN_ROWS = 32
_LARGE_WHEN_PACKED = 15
_ROW_HEIGHT = 26
_GAP = 2


class Bar(NamedTuple):
    """The part of a buffer's life in one strip. It covers `columns`, and `events` has those of each."""

    buffer: Lifetime
    columns: range
    events: dict[int, list[Event]]
    height: float
    top: float = 0


class Strip(NamedTuple):
    """The `idle` buffers are live here, but are neither allocated nor touched, and have no bar."""

    columns: range
    bars: list[Bar]
    idle: list[Lifetime]
    height: float


class Layout(NamedTuple):
    """`ops` and `places` (in the timeline) go by column. With `named_rows`, each buffer has a row."""

    ops: list[Operation]
    places: list[int]
    strips: list[Strip]
    named_rows: bool


def lay_out(timeline: Timeline) -> Layout:
    place_of = {op: place for place, op in enumerate(timeline.ops)}
    buffers = timeline.lifetimes
    places = sorted(
        {place_of[event.op] for buffer in buffers for event in buffer.events}
        | {place for buffer in buffers if buffer.allocated for place in (buffer.first, place_of[buffer.op])}
        | {len(timeline.ops) - 1}
    )
    ops = [timeline.ops[place] for place in places]
    column_of = {op: column for column, op in enumerate(ops)}
    per_strip = ceil(len(ops) / ceil(len(ops) / _MOST_COLUMNS))
    strips = [
        Strip(range(start, min(start + per_strip, len(ops))), [], [], 0)
        for start in range(0, len(ops), per_strip)
    ]
    named_rows = len(strips) == 1 and len(buffers) <= _MOST_NAMED_ROWS
    scale = _height_per_byte(buffers, named_rows)
    for buffer in buffers:
        events: dict[int, dict[int, list[Event]]] = {}
        for event in buffer.events:
            column = column_of[event.op]
            events.setdefault(column // per_strip, {}).setdefault(column, []).append(event)
        height = min(max(round((buffer.size.bytes or 0) * scale), _THINNEST_BAR), _TALLEST_BAR)
        if buffer.allocated or named_rows:
            start, stop = bisect_left(places, buffer.first), bisect_right(places, buffer.last)
            for index in range(start // per_strip, (stop - 1) // per_strip + 1):
                strip = strips[index]
                if index in events or start in strip.columns:
                    columns = range(max(start, strip.columns.start), min(stop, strip.columns.stop))
                    strip.bars.append(Bar(buffer, columns, events.get(index, {}), height))
                else:
                    strip.idle.append(buffer)
        else:
            # A model has hundreds of weights, which would fill the picture if they spanned it.
            for index, own in events.items():
                strips[index].bars.append(Bar(buffer, range(min(own), max(own) + 1), own, height))
        checkpoint()
    for index, strip in enumerate(strips):
        strips[index] = _in_rows(strip) if named_rows else _packed(strip)
        checkpoint()
    return Layout(ops, places, strips, named_rows)


def _height_per_byte(buffers: list[Lifetime], named_rows: bool) -> Fraction:
    """A few huge buffers, such as a model's logits, should not flatten hundreds of others."""
    sizes = sorted(filter(None, (b.size.bytes for b in buffers if b.allocated or named_rows))) or [1]
    if named_rows:
        return Fraction(_LARGEST_IN_ROWS, sizes[-1])
    return Fraction(_LARGE_WHEN_PACKED, sizes[len(sizes) * 9 // 10])


def _in_rows(strip: Strip) -> Strip:
    bars, top = [], 0.0
    for bar in strip.bars:
        row = max(bar.height + 3 * _GAP, _ROW_HEIGHT)
        bars.append(bar._replace(top=top + (row - bar.height) / 2))
        top += row
    return strip._replace(bars=bars, height=top)


def _packed(strip: Strip) -> Strip:
    """The longest bars go first, each into the highest gap that holds it."""
    placed: list[Bar] = []
    for bar in sorted(strip.bars, key=lambda bar: (-len(bar.columns), -bar.height)):
        start, stop, top = bar.columns.start, bar.columns.stop, 0.0
        beside = [other for other in placed if other.columns.start < stop and start < other.columns.stop]
        for other in sorted(beside, key=lambda other: other.top):
            if top + bar.height + _GAP <= other.top:
                break
            top = max(top, other.top + other.height + _GAP)
        placed.append(bar._replace(top=top))
    return strip._replace(bars=placed, height=max((bar.top + bar.height for bar in placed), default=0))
