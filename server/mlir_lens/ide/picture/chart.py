"""The chart of the memory picture: a band for each buffer, as high as its bytes and as long as its life."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from math import ceil
from typing import NamedTuple

from mlir_lens.analysis.lifetimes import Event, Lifetime
from mlir_lens.ide.costs.amounts import show_size
from mlir_lens.ide.picture import canvas
from mlir_lens.ide.picture.canvas import Point, area, box, fitted, line, mark, text, width_of
from mlir_lens.ide.picture.layout import Band, Stacks
from mlir_lens.ide.picture.subject import Subject, name_of
from mlir_lens.pausing import checkpoint
from mlir_lens.text.display import show_bytes

LANE_HEIGHT = 18
_LABEL_HEIGHT = 13
# The fewest pixels for a step at which each is drawn.
_STRIPE_PITCH, _MARK_PITCH = 4, 20
_VERBS = {"read": "reads", "write": "writes", "copy": "copies into", "free": "frees", "unknown": "may touch"}


class Plot(NamedTuple):
    """A rectangle with a column for each of `places`, whose top stands for `highest` bytes."""

    left: float
    right: float
    top: float
    bottom: float
    places: Sequence[int]
    highest: int

    @property
    def pitch(self) -> float:
        return (self.right - self.left) / len(self.places)

    def x(self, column: float) -> float:
        return self.left + column * self.pitch

    def y(self, amount: int) -> float:
        # Whole numbers divide at any size, which floats do not.
        return self.bottom - (self.bottom - self.top) * (amount / max(self.highest, 1))

    def staircase(self, amounts: Sequence[int]) -> list[Point]:
        points, column = [], 0
        for amount, run in groupby(amounts):
            start, column = column, column + len([*run])
            points += [(self.x(start), self.y(amount)), (self.x(column), self.y(amount))]
        return points


class Chart:
    """`ranks` has the number in the list of each buffer that is live at the place `chosen`."""

    def __init__(self, subject: Subject, plot: Plot, chosen: int, ranks: Mapping[Lifetime, int]) -> None:
        self._subject = subject
        self._plot = plot
        self._ranks = ranks
        self._columns = {subject.timeline.ops[place]: column for column, place in enumerate(plot.places)}
        self._chosen = self._columns.get(subject.timeline.ops[chosen])

    def bands(self, stacks: Stacks) -> Iterator[str]:
        plot = self._plot
        yield from self._byte_axis() if max(self._subject.timeline.usage) else ()
        if stacks.totals != stacks.tops:
            outline = [*plot.staircase(stacks.totals), *reversed(plot.staircase(stacks.tops))]
            yield canvas.group(area("rest", outline), "Buffers too small to draw, and what callees need")
        yield from (self._shape(band) for band in stacks.bands)
        if self._chosen is not None:
            width = max(plot.pitch, 3)
            x = plot.x(self._chosen + 0.5) - width / 2
            yield canvas.frame("chosen", x, plot.top - 3, width, plot.bottom - plot.top + 3)
        for band in stacks.bands:
            yield from self._copies(band)
            yield from self._label(band)
            checkpoint()
        yield line("axis", (plot.left, plot.bottom), (plot.right, plot.bottom))

    def _byte_axis(self) -> Iterator[str]:
        plot = self._plot
        most = max(int((plot.bottom - plot.top) / 34), 1)
        step = next(1 << power for power in count() if plot.highest >> power <= most)
        for amount in range(0, plot.highest + 1, step):
            yield line("grid", (plot.left, plot.y(amount)), (plot.right, plot.y(amount)))
            words = fitted(show_bytes(amount), plot.left - 4) if amount else "0"
            yield text("muted", plot.left - 6, plot.y(amount), words, "end")

    def _shape(self, band: Band) -> str:
        """Where it moves up or down it slopes, so that the eye can follow it."""
        plot, slope = self._plot, min(self._plot.pitch / 4, 5)
        edge = [
            (x, run.bottom)
            for run in band.runs
            for x in (
                plot.x(run.start) + slope * (run is not band.runs[0]),
                plot.x(run.stop) - slope * (run is not band.runs[-1]),
            )
        ]
        outline = [(x, plot.y(at)) for x, at in edge] + [
            (x, plot.y(at + band.height)) for x, at in edge[::-1]
        ]
        seam = 1 if plot.pitch >= 4 and plot.bottom - plot.y(band.height) >= 4 else 0
        shape = area(self._subject.paint(band.buffer), outline, seam, dashed=band.buffer.size.bytes is None)
        return self._subject.of_buffer(band.buffer, shape)

    def _events(self, buffer: Lifetime) -> dict[int, list[Event]]:
        by_column: dict[int, list[Event]] = {}
        for event in buffer.events:
            if event.op in self._columns:
                by_column.setdefault(self._columns[event.op], []).append(event)
        return by_column

    def _of_events(self, buffer: Lifetime, events: list[Event], shapes: str) -> str:
        verbs = " and ".join(dict.fromkeys(_VERBS[event.kind] for event in events))
        sources = " or ".join(dict.fromkeys(name_of(it) for event in events for it in event.sources))
        title = f"{self._subject.mention(events[0].op)} {verbs} {name_of(buffer)}"
        return self._subject.of_op(events[0].op, shapes, title + f" from {sources}" * bool(sources))

    def _copies(self, band: Band) -> Iterator[str]:
        """A stripe for each copy into the band, and where there is room, a mark for each other event."""
        plot, height = self._plot, self._plot.bottom - self._plot.y(band.height)
        for column, events in self._events(band.buffer).items() if plot.pitch >= _STRIPE_PITCH else ():
            run = next((run for run in band.runs if run.start <= column < run.stop), None)
            if run is None:
                continue
            if copies := [event for event in events if event.kind == "copy"]:
                stripe = box(
                    "copy", plot.x(column), plot.y(run.bottom) - height, min(plot.pitch / 4, 4), height
                )
                yield self._of_events(band.buffer, copies, stripe)
            if height >= 2.4 * _LABEL_HEIGHT:
                others = [event for event in events if event.kind != "copy"]
                yield self._marks(band.buffer, others, column, plot.y(run.bottom) - 8)

    def _marks(self, buffer: Lifetime, events: list[Event], column: int, y: float) -> str:
        kinds = [*dict.fromkeys(event.kind for event in events)]
        if not kinds or self._plot.pitch < _MARK_PITCH:
            return ""
        first = self._plot.x(column + 0.5) - 5 * (len(kinds) - 1)
        return self._of_events(
            buffer, events, "".join(mark(it, first + 10 * n, y) for n, it in enumerate(kinds))
        )

    def _label(self, band: Band) -> Iterator[str]:
        """Its name where that fits, and else its number in the list."""
        plot, buffer = self._plot, band.buffer
        height = plot.bottom - plot.y(band.height)
        if height < _LABEL_HEIGHT - 2:
            return
        run = max(band.runs, key=lambda run: run.stop - run.start)
        room, name = plot.pitch * (run.stop - run.start) - 9, name_of(buffer)
        wordings = [f"{name} · {show_size(buffer.size)}", name, *([fitted(name, room)] if room > 60 else [])]
        x, anchor = plot.x(run.start) + 7, "start"
        words = next((words for words in wordings if width_of(words) <= room), "")
        if not words and self._chosen is not None and buffer in self._ranks:
            run = next(run for run in band.runs if run.start <= self._chosen < run.stop)
            words, x, anchor = str(self._ranks[buffer]), plot.x(self._chosen + 0.5), "middle"
        y = plot.y(run.bottom + band.height) + min(height / 2, 10)
        if words:
            label = (
                text("label", x, y, words, "middle", True)
                if anchor == "middle"
                else text("label", x, y, words)
            )
            yield self._subject.of_buffer(buffer, label)

    def lanes(self, buffers: Sequence[Lifetime], top: float) -> Iterator[str]:
        """For buffers that the function is given, which have no part in its bytes."""
        plot = self._plot
        for number, buffer in enumerate(buffers):
            y = top + (number + 0.5) * LANE_HEIGHT
            name = text("muted", plot.left - 6, y, fitted(name_of(buffer), plot.left - 8), "end")
            yield self._subject.of_buffer(
                buffer, box("rest", plot.left, y - 7, plot.right - plot.left, 14) + name
            )
            yield from (
                self._marks(buffer, events, column, y) for column, events in self._events(buffer).items()
            )

    def line_axis(self, y: float) -> Iterator[str]:
        """With the name of each op below its line, if there is room."""
        subject, plot = self._subject, self._plot
        ops = [subject.timeline.ops[place] for place in plot.places]
        step = ceil((width_of(str(subject.line(ops[-1]))) + 14) / plot.pitch)
        yield text("muted", plot.left - 6, y, "line", "end")
        for column in range(step // 2, len(ops) - (step - 1) // 2, step):
            op, x = ops[column], plot.x(column + 0.5)
            shapes = text("muted", x, y, str(subject.line(op)), "middle")
            if self.names_ops:
                shapes += text("label", x, y + 15, fitted(op.name.rpartition(".")[2], plot.pitch), "middle")
            yield subject.of_op(op, shapes)

    @property
    def marked_kinds(self) -> Sequence[str]:
        pitch = self._plot.pitch
        return [*_VERBS] if pitch >= _MARK_PITCH else ["copy"] if pitch >= _STRIPE_PITCH else []

    @property
    def names_ops(self) -> bool:
        return self._plot.pitch >= 7 * canvas.LETTER_WIDTH
