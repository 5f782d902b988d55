"""The memory picture: a chart of a function's buffers, and a list of those that are live at one op."""

from bisect import bisect_left
from collections.abc import Container, Iterator
from math import ceil
from operator import attrgetter
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

from mlir_lens.analysis.lifetimes import Lifetime
from mlir_lens.ide.costs.amounts import headline, show_size
from mlir_lens.ide.costs.lenses import functions_in, timeline_for
from mlir_lens.ide.picture import canvas
from mlir_lens.ide.picture.canvas import area, box, fitted, line, mark, text, width_of
from mlir_lens.ide.picture.chart import LANE_HEIGHT, Chart, Plot
from mlir_lens.ide.picture.layout import in_arena, peak_of, sampled, stack
from mlir_lens.ide.picture.subject import Locator, Subject, name_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.display import counted, shortened, show_bytes
from mlir_lens.text.positions import Encoding, Position, column_to_units
from mlir_lens.workspace.document import Document

if TYPE_CHECKING:
    from mlir_lens.ide.picture.arena import Packing

_MARGIN, _LEFT = 10, 68
_ROW_HEIGHT = 18
_OVERVIEW_HEIGHT = 34
# Pixels for a step: where the picture chooses what to show, and at the least.
_COMFORTABLE_PITCH, _NARROWEST_PITCH = 24, 1
_MOST_ROWS = 100
_MOST_LANES, _MOST_LANES_ALONE = 6, 24
_MARK_NAMES = {"copy": "copy", "read": "read", "write": "write", "free": "dealloc", "unknown": "unknown use"}


class View(NamedTuple):
    """The room in pixels, and what to show in it.

    The chart has so many `steps`, or all, from `first` on. With no `first`, it has as many around `chosen` as
    can be read. The list has the buffers at the step `chosen`, or else at the peak. With `arena`, each buffer
    stands at the offset that it would have in one.
    """

    width: int = 1200
    height: int = 800
    first: int | None = None
    steps: int = 0
    chosen: int | None = None
    arena: bool = False


class Picture(NamedTuple):
    title: str
    svg: str


def functions_of(document: Document) -> Iterator[Operation]:
    return (function for chunk in document.chunks for function in functions_in(chunk))


def function_near(document: Document, position: Position) -> Operation | None:
    """The function at the position, else the next, else the last."""
    function = None
    for function in functions_of(document):
        if function.span.end.line >= position.line:
            break
    return function


def locator(document: Document, encoding: Encoding = "utf-32") -> Locator:
    def locate(op: Operation) -> tuple[int, int]:
        row, column = name_span(op).start
        return row, column_to_units(document.buffer.lines[row], column, encoding)

    return locate


def why_not_drawn(document: Document, function: Operation) -> str | None:
    timeline = timeline_for(document, function)
    if timeline.figures.is_broken:
        return f"The function on line {function.line + 1}, or one that it calls, has an error."
    if not timeline.lifetimes:
        return f"The function on line {function.line + 1} has no buffers to draw."
    return None


def view_of_lines(document: Document, function: Operation, lines: range) -> View | None:
    """Shows the steps on these lines, counted from 1, if there are any."""
    subject = Subject(timeline_for(document, function), locator(document))
    within = [n for n, place in enumerate(subject.steps) if subject.timeline.ops[place].line + 1 in lines]
    if not within:
        return None
    fullest = max(within, key=lambda step: subject.timeline.usage[subject.steps[step]])
    return View(first=within[0], steps=within[-1] + 1 - within[0], chosen=fullest)


def draw(
    document: Document,
    function: Operation,
    view: View = View(),  # noqa: B008 (immutable)
    locate: Locator | None = None,
) -> Picture:
    """`locate` gives the place to name for each op, which may be in the file that this one was made from.

    Raises Declined if there is no arena to show.
    """
    name, place_of = shortened(f"@{function.symbol}", 60), locate or locator(document)
    if view.arena:
        from mlir_lens.ide.picture.arena import packing_of

        packing = packing_of(document, function)
        subject = Subject(packing.timeline, lambda op: place_of(packing.sources.get(op, op)))
        svg = _Painter(subject, view, packing).paint(name, packing.summary)
    else:
        subject = Subject(timeline_for(document, function), place_of)
        svg = _Painter(subject, view, None).paint(name, headline(subject.timeline))
    return Picture(f"Memory of {name}", svg)


class _Painter:
    """Paints from the top down; `_y` is how far it has got."""

    def __init__(self, subject: Subject, view: View, packing: "Packing | None") -> None:
        self._packing = packing
        self._subject = subject
        self._timeline = timeline = subject.timeline
        self._view = view
        self._right = view.width - _MARGIN
        self._shapes: list[str] = []
        self._y: float = _MARGIN
        total = len(subject.steps)
        self._peak = bisect_left(subject.steps, peak_of(timeline))
        self._chosen = self._peak if view.chosen is None else min(max(view.chosen, 0), total - 1)
        comfortable = (self._right - _LEFT) // _COMFORTABLE_PITCH
        self._is_long = total > comfortable
        count = min(max(comfortable if view.first is None else view.steps or total, 1), total)
        first = min(max(self._chosen - count // 2 if view.first is None else view.first, 0), total - count)
        self._window = range(first, first + count)
        self._place = subject.steps[self._chosen]
        live = [it for it in timeline.lifetimes if it.allocated and it.first <= self._place <= it.last]
        is_at_peak = self._place == timeline.peak_place and timeline.live_at_peak
        self._live = sorted(
            timeline.live_at_peak if is_at_peak else live, key=lambda buffer: -(buffer.size.bytes or 0)
        )

    def paint(self, name: str, summary: str) -> str:
        width = self._right - _MARGIN
        title = text("label", _MARGIN, self._y + 7, fitted(name, width / 1.15), bold=True)
        self._shapes.append(self._subject.of_op(self._timeline.ops[0], title))
        self._y += _ROW_HEIGHT
        self._paragraph(summary)
        holds_more = max(self._timeline.held) > max(self._timeline.usage)
        if self._is_long or holds_more or len(self._window) < len(self._subject.steps):
            self._overview()
        self._chart()
        self._list()
        window = {"first": self._window.start, "count": len(self._window), "total": len(self._subject.steps)}
        return canvas.drawing(
            f"{name}: {summary}", self._view.width, ceil(self._y + _MARGIN), self._shapes, **window
        )

    def _paragraph(self, words: str) -> None:
        for row in wrap(words, int((self._right - _MARGIN) / (canvas.LETTER_WIDTH - 0.8))):
            self._shapes.append(text("muted", _MARGIN, self._y + 7, row))
            self._y += 16

    def _surface(self, plot: Plot, part: str) -> str:
        """It tells the page which steps lie under the mouse."""
        height = plot.bottom - plot.top
        return canvas.group(
            box("background", plot.left, plot.top, plot.right - plot.left, height), "", **{part: 1}
        )

    def _overview(self) -> None:
        """What all of the function needs and holds, with a frame around the part that the chart shows."""
        steps, usage, held = self._subject.steps, self._timeline.usage, self._timeline.held
        places, top = sampled(steps, usage, self._right - _LEFT), self._y + 6
        plot = Plot(_LEFT, self._right, top, top + _OVERVIEW_HEIGHT, places, max(*usage, *held))
        floor = [(plot.right, plot.bottom), (_LEFT, plot.bottom)]
        scale = (plot.right - _LEFT) / len(steps)
        width = max(len(self._window) * scale, 3)
        self._shapes += [
            self._surface(plot, "overview"),
            area("rest", plot.staircase([held[place] for place in places]) + floor),
            area("usage", plot.staircase([usage[place] for place in places]) + floor),
            line("axis", (_LEFT, plot.bottom), (plot.right, plot.bottom)),
            canvas.frame("chosen", _LEFT + self._window.start * scale, top - 2, width, _OVERVIEW_HEIGHT + 4),
            text("muted", _LEFT - 6, top + 6, "held" if held != usage else "", "end"),
            text("needed", _LEFT - 6, plot.bottom - 6, "needed", "end"),
        ]
        self._y = plot.bottom + 6

    def _chart(self) -> None:
        subject, timeline, top = self._subject, self._timeline, self._y + 12
        given = [buffer for buffer in timeline.lifetimes if not buffer.allocated]
        allocates = len(given) < len(timeline.lifetimes)
        has_room = len(given) <= _MOST_LANES and not self._is_long
        lanes = given[:_MOST_LANES_ALONE] if not allocates or has_room else []
        in_window = subject.steps[self._window.start : self._window.stop]
        places = sampled(in_window, timeline.usage, (self._right - _LEFT) // _NARROWEST_PITCH, self._place)
        height = min(max(self._view.height * 2 // 5, 120), 48 * (len(timeline.lifetimes) - len(given)))
        packing = self._packing
        stacks = (
            in_arena(packing.offsets, packing.size, places) if packing else stack(timeline, places, height)
        )
        plot = Plot(_LEFT, self._right, top, top + height, places, max(stacks.totals))
        ranks = {buffer: rank for rank, buffer in enumerate(self._live[:_MOST_ROWS], 1)}
        chart = Chart(subject, plot, self._place, ranks)
        self._shapes += [self._surface(plot, "chart"), *(chart.bands(stacks) if allocates else ())]
        self._y = plot.bottom + 4
        self._shapes += chart.lanes(lanes, self._y)
        self._y += len(lanes) * LANE_HEIGHT + 8
        self._shapes += chart.line_axis(self._y)
        self._y += 18 + 15 * chart.names_ops
        drawn = [band.buffer for band in stacks.bands] + lanes
        self._legend({event.kind for buffer in drawn for event in buffer.events} & {*chart.marked_kinds})

    def _legend(self, kinds: Container[str]) -> None:
        x = float(_LEFT)
        for kind, words in _MARK_NAMES.items():
            if kind in kinds:
                self._shapes += [mark(kind, x + 4, self._y), text("muted", x + 13, self._y, words)]
                x += 22 + width_of(words)
        self._y += 12

    def _list(self) -> None:
        subject, op = self._subject, self._timeline.ops[self._place]
        if not any(buffer.allocated for buffer in self._timeline.lifetimes):
            self._paragraph("The function allocates nothing.")
            return
        is_bound = any(buffer.size.bytes is None for buffer in self._live)
        total = "≥ " * is_bound + show_bytes(self._timeline.usage[self._place])
        words = (
            f"{'Most needed' if self._chosen == self._peak else 'Needed'}: {total} at {subject.mention(op)}"
        )
        heading = text(
            "label", _MARGIN, self._y + 9, fitted(words, (self._right - _MARGIN) / 1.05), bold=True
        )
        self._shapes.append(subject.of_op(op, heading, words))
        self._y += _ROW_HEIGHT + 2
        self._rows(self._live[:_MOST_ROWS])
        self._y += 4
        if rest := self._live[_MOST_ROWS:]:
            size = show_bytes(sum(buffer.size.bytes or 0 for buffer in rest))
            self._paragraph(f"And {counted(len(rest), 'smaller buffer')}, {size} in all.")
        if (others := self._timeline.usage[self._place] - sum(it.size.bytes or 0 for it in self._live)) > 0:
            self._paragraph(f"Callees, and earlier rounds of loops, need {show_bytes(others)} more.")
        if self._packing:
            self._paragraph(
                "Each buffer stands at the offset that an arena would give it, with no other change."
            )
            return
        self._paragraph(
            "Height is bytes, as if each buffer were freed after its last use. Arguments and constants are "
            "not counted." + " A dashed buffer has a dynamic size, and is not to scale." * is_bound
        )

    def _rows(self, buffers: list[Lifetime]) -> None:
        """A narrow list leaves out where each buffer comes from, which its tooltip also says."""
        subject, name_at = self._subject, _MARGIN + 32
        names = [fitted(name_of(buffer), self._view.width / 5) for buffer in buffers]
        sizes = [fitted(show_size(buffer.size), self._view.width / 5) for buffer in buffers]
        size_end = (
            name_at + max(map(width_of, ["buffer", *names])) + max(map(width_of, ["size", *sizes])) + 12
        )
        room = self._right - size_end - 14
        columns = [("kept alive by", attrgetter("last_use"))]
        if room > 360:
            columns.insert(0, ("allocated for", attrgetter("op")))
        pitch = min(room / len(columns), 360)
        self._shapes += [
            text("muted", name_at, self._y + 8, "buffer"),
            text("muted", size_end, self._y + 8, "size", "end"),
        ]
        self._shapes += [
            text("muted", size_end + 14 + n * pitch, self._y + 8, it) for n, (it, _) in enumerate(columns)
        ]
        for rank, (buffer, name, size) in enumerate(zip(buffers, names, sizes, strict=True), 1):
            self._y += _ROW_HEIGHT
            y = self._y + 8
            swatch = box(subject.paint(buffer), _MARGIN, y - 8, 26, 16, 3)
            swatch += text("label", _MARGIN + 13, y, str(rank), "middle", bold=True)
            cells = text("label", name_at, y, name) + text("label", size_end, y, size, "end")
            self._shapes.append(subject.of_buffer(buffer, swatch + cells))
            for number, (_, op_of) in enumerate(columns):
                op = op_of(buffer)
                place = f":{subject.line(op)}"
                cell = text(
                    "label",
                    size_end + 14 + number * pitch,
                    y,
                    _brief(op.name, pitch - width_of(place)) + place,
                )
                self._shapes.append(subject.of_op(op, cell))
        self._y += _ROW_HEIGHT


def _brief(op_name: str, width: float) -> str:
    """Without its dialect if need be."""
    return op_name if width_of(op_name) <= width else fitted(op_name.partition(".")[2] or op_name, width)
