"""The memory picture: a function's live bytes, and each buffer as a bar from allocation to last use."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil
from textwrap import wrap
from typing import NamedTuple

from mlir_lens.analysis.lifetimes import Event, EventKind, Lifetime, Timeline
from mlir_lens.ide.costs.amounts import headline, show_peak, show_size
from mlir_lens.ide.costs.lenses import functions_in, timeline_for
from mlir_lens.ide.picture import canvas
from mlir_lens.ide.picture.canvas import LETTER_WIDTH, box, line, mark, text, titled
from mlir_lens.ide.picture.layout import Bar, Layout, Strip, lay_out
from mlir_lens.ir.nodes import Operation
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.display import counted, shortened, show_bytes
from mlir_lens.text.positions import Encoding, Position, column_to_units
from mlir_lens.workspace.document import Document

_WIDTH = 680
_MARGIN = 16
_RIGHT = _WIDTH - _MARGIN
_CHART_HEIGHT = 52
_LONGEST_NAME = 16
_SMALL = 11
# The kinds of mark, least telling first: their names in the legend, and their verbs.
_MARKS: dict[EventKind, tuple[str, str]] = {
    "unknown": ("unknown use", "may read or write"),
    "read": ("read", "reads"),
    "write": ("write", "writes"),
    "copy": ("copy", "copies to"),
    "free": ("dealloc", "frees"),
}
_ASSUMPTIONS = (
    "Peak assumes that ops run in text order, that a buffer is freed at its dealloc or else after its last "
    "use, and that one allocated in a loop counts once. It leaves out grey buffers, constants, alignment "
    "and what callees use within."
)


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


def draw(document: Document, function: Operation, encoding: Encoding = "utf-32") -> Picture:
    """`encoding` is that of the columns in `data-column`."""
    timeline = timeline_for(document, function)
    name = shortened(f"@{function.symbol}", 60)
    svg = _Painter(document, encoding, timeline, lay_out(timeline)).paint(name)
    return Picture(f"Memory of {name}", svg)


def _named(buffer: Lifetime) -> str:
    return shortened(buffer.name or "unnamed", 80)


def _elided(name: str, longest: int) -> str:
    """Generated names differ at their ends."""
    return name if len(name) <= longest else f"{name[: longest - 5]}…{name[-4:]}"


class _Painter:
    """Paints from the top down; `_y` is how far it has got."""

    def __init__(self, document: Document, encoding: Encoding, timeline: Timeline, layout: Layout) -> None:
        self._lines = document.buffer.lines
        self._encoding = encoding
        self._timeline = timeline
        self._layout = layout
        self._places: dict[Operation, tuple[int, int]] = {}
        self._shapes: list[str] = []
        self._y: float = _MARGIN
        labels = map(self._row_label, timeline.lifetimes) if layout.named_rows else ()
        letters = max((len(name) + len(size) + 2 for name, size in labels), default=0)
        self._left = _MARGIN + LETTER_WIDTH * max(letters, 13 if layout.named_rows else 16) + 8
        self._pitch = (_RIGHT - self._left) / len(layout.strips[0].columns)
        self._usage = [timeline.usage[place] for place in layout.places]
        self._peak_column = self._usage.index(max(self._usage)) if timeline.peak else None

    def paint(self, name: str) -> str:
        summary = headline(self._timeline)
        self._shapes += [
            self._of_op(self._timeline.ops[0], name, text("label", _MARGIN, self._y + 8, name, size=15)),
            text("muted", _MARGIN, self._y + 30, summary),
        ]
        self._y += 58
        self._legend()
        if self._peak_column is not None:
            self._usage_chart(self._peak_column)
        # At the end of a long picture nobody would see the notes.
        is_long = len(self._layout.strips) > 1
        if is_long:
            self._notes()
        for strip in self._layout.strips:
            self._strip(strip)
            checkpoint()
        if not is_long:
            self._notes()
        self._y += _MARGIN
        return canvas.drawing(f"{name}: {summary}", _WIDTH, ceil(self._y), self._shapes)

    def _of_op(self, op: Operation, title: str, shapes: str) -> str:
        if op not in self._places:
            row, column = name_span(op).start
            self._places[op] = row, column_to_units(self._lines[row], column, self._encoding)
        return titled(f"{title} (line {self._places[op][0] + 1})", shapes, self._places[op])

    def _legend(self) -> None:
        buffers = self._timeline.lifetimes
        kinds = {event.kind for buffer in buffers for event in buffer.events} | {"read", "write", "copy"}
        x, y = float(_MARGIN), self._y
        for allocated in sorted({buffer.allocated for buffer in buffers}, reverse=True):
            paint, words = ("buffer", "allocated") if allocated else ("argument", "from elsewhere")
            self._shapes += [box(paint, x, y - 5, 18, 10, 2), text("label", x + 23, y, words, size=_SMALL)]
            x += 36 + 6.4 * len(words)
        for kind, (words, _) in _MARKS.items():
            if kind in kinds:
                self._shapes += [mark(kind, x + 5, y, 4), text("label", x + 15, y, words, size=_SMALL)]
                x += 29 + 6 * len(words)
        self._y += 6

    def _usage_chart(self, peak_column: int) -> None:
        usage, left, top = self._usage, self._left, self._y + 32
        bottom, pitch, peak = top + _CHART_HEIGHT, (_RIGHT - left) / len(usage), self._timeline.peak
        path, column = f"M{left} {bottom}", 0
        for amount, run in groupby(usage):
            column += len([*run])
            path += f"V{bottom - _CHART_HEIGHT * amount / peak:.1f}H{left + column * pitch:.1f}"
        x, op = left + (peak_column + 0.5) * pitch, self._layout.ops[peak_column]
        words = f"peak at line {op.line + 1}"
        middle = min(max(x, left + 50), _RIGHT - 3.5 * len(words))
        self._shapes += [
            canvas.outline("usage", f"{path}V{bottom}z"),
            box("usage", x - 1, top, 2, _CHART_HEIGHT),
            line("peak", left, top, _RIGHT, top),
            line("axis", left, bottom, _RIGHT, bottom),
            text("muted", left - 8, top, show_peak(self._timeline), "end", _SMALL),
            text("label", _MARGIN, (top + bottom) / 2, "live memory"),
            text("muted", left - 8, bottom, "0", "end", _SMALL),
            self._of_op(
                op,
                f"{show_peak(self._timeline)} are live at {op.name}",
                line("peak", x, top - 6, x, top + 5) + text("label", middle, top - 14, words, "middle"),
            ),
        ]
        self._y = bottom
        if self._layout.strips[1:]:
            self._line_numbers(range(len(usage)), pitch, bottom + 12)
            self._y += 24
        if not self._layout.named_rows:
            self._largest_at(self._layout.places[peak_column])

    def _largest_at(self, place: int) -> None:
        live = [it for it in self._timeline.lifetimes if it.allocated and it.first <= place <= it.last]
        live.sort(key=lambda buffer: -(buffer.size.bytes or 0))
        x, y = float(self._left), self._y + 16
        self._shapes.append(text("label", _MARGIN, y, "at the peak"))
        for number, buffer in enumerate(live):
            words = " ".join(self._row_label(buffer))
            width = 6.5 * len(words) + 12
            if x + width > _RIGHT - 80:
                self._shapes.append(text("muted", x + 2, y, f"+ {len(live) - number:,} more", size=_SMALL))
                break
            chip = box("buffer", x, y - 9, width, 18, 4) + text(
                "label", x + width / 2, y, words, "middle", _SMALL
            )
            self._shapes.append(self._of_buffer(buffer, chip))
            x += width + 6
        self._y += 28

    def _notes(self) -> None:
        notes = _ASSUMPTIONS + " A bar's height is in proportion to its bytes, within limits."
        if not self._timeline.is_complete:
            notes += " Buffers of dynamic size are drawn thinnest, and are not in the peak."
        for words in wrap(notes, 112):
            self._y += 15
            self._shapes.append(text("muted", _MARGIN, self._y, words, size=_SMALL))
        self._y += 4

    def _line_numbers(self, columns: range, pitch: float, y: float) -> range:
        """Returns the columns that got one."""
        ops, shown = self._layout.ops, None
        room = LETTER_WIDTH * len(str(ops[-1].line + 1)) + (8 if self._layout.named_rows else 36)
        step = ceil(room / pitch)
        numbered = columns[(step - 1) // 2 : len(columns) - step // 3 : step]
        self._shapes.append(text("muted", _MARGIN, y, "line", size=_SMALL))
        for column in numbered:
            op, x = ops[column], self._left + (column - columns.start + 0.5) * pitch
            if op.line != shown:
                shown = op.line
                number = text("muted", x, y, str(shown + 1), "middle", _SMALL)
                self._shapes.append(self._of_op(op, op.name, number))
        return numbered

    def _x(self, strip: Strip, column: float) -> float:
        return self._left + (column - strip.columns.start + 0.5) * self._pitch

    def _strip(self, strip: Strip) -> None:
        if self._layout.strips[1:]:
            self._y += 12
            self._shapes.append(line("grid", _MARGIN, self._y, _RIGHT, self._y))
        numbered = self._line_numbers(strip.columns, self._pitch, self._y + 14)
        self._y += 26
        if self._pitch >= 7 * LETTER_WIDTH:
            for column in strip.columns:
                op = self._layout.ops[column]
                name = shortened(op.name.rpartition(".")[2], int(self._pitch // LETTER_WIDTH))
                label = text("label", self._x(strip, column), self._y + 3, name, "middle", _SMALL)
                self._shapes.append(self._of_op(op, op.name, label))
            self._y += 16
        top, bottom = self._y, self._y + strip.height
        for column in numbered:
            self._shapes.append(line("grid", x := self._x(strip, column), top - 3, x, bottom + 3))
        self._shapes += [self._bar(strip, bar, top + bar.top) for bar in strip.bars]
        if self._peak_column is not None and self._peak_column in strip.columns:
            self._shapes.append(
                canvas.frame(self._x(strip, self._peak_column - 0.5), top - 2, self._pitch, strip.height + 4)
            )
        middles = {bar.buffer: top + bar.top + bar.height / 2 for bar in strip.bars}
        marks = []
        for bar in strip.bars:
            for column, events in bar.events.items():
                x, y = self._x(strip, column), middles[bar.buffer]
                for source in (middles[source] for event in events for source in event.sources):
                    self._shapes.append(canvas.thread(x, source, y))
                marks.append(self._marks(bar.buffer, events, x, y))
        self._shapes += marks
        self._y = bottom + 8
        self._idle(strip.idle)

    def _idle(self, buffers: list[Lifetime]) -> None:
        if buffers:
            total = show_bytes(sum(buffer.size.bytes or 0 for buffer in buffers))
            bound = "≥ " * any(buffer.size.bytes is None for buffer in buffers)
            words = f"+ {counted(len(buffers), 'live buffer')} not used in these lines, {bound}{total}"
            names = shortened(", ".join(map(_named, buffers[:50])))
            self._shapes.append(titled(names, text("muted", _RIGHT, self._y + 3, words, "end", _SMALL)))
            self._y += 10

    @staticmethod
    def _row_label(buffer: Lifetime) -> tuple[str, str]:
        return _elided(_named(buffer), _LONGEST_NAME), shortened(show_size(buffer.size), _LONGEST_NAME)

    def _bar(self, strip: Strip, bar: Bar, y: float) -> str:
        buffer, gap = bar.buffer, min(self._pitch / 8, 4)
        x, width = self._x(strip, bar.columns.start - 0.5) + gap / 2, len(bar.columns) * self._pitch - gap
        shapes = box("buffer" if buffer.allocated else "argument", x, y, width, bar.height, 2.5)
        (name, size), middle = self._row_label(buffer), y + bar.height / 2
        if self._layout.named_rows:
            shapes += text("label", _MARGIN, middle, name)
            shapes += text("muted", self._left - 8, middle, size, "end", _SMALL)
        elif bar.columns.start == strip.columns.start:
            shapes += text("label", _MARGIN, middle, _elided(buffer.name, 11), size=9)
            shapes += text("muted", self._left - 5, middle, shortened(size, 10), "end", 9)
        elif bar.height > 28:
            fitting = [words for words in (f"{name} {size}", size) if 6.5 * len(words) + 6 < width]
            shapes += text("label", x + 4, y + 8, fitting[0], size=10) if fitting else ""
        return self._of_buffer(buffer, shapes)

    def _of_buffer(self, buffer: Lifetime, shapes: str) -> str:
        origin = f"allocated for {buffer.op.name}" if buffer.allocated else "from elsewhere"
        return self._of_op(buffer.op, f"{_named(buffer)}: {show_size(buffer.size)}, {origin}", shapes)

    def _marks(self, buffer: Lifetime, events: list[Event], x: float, y: float) -> str:
        """What one op does to one buffer. With little room, just the most telling shows."""
        kinds = [*dict.fromkeys(event.kind for event in events)]
        radius = 4 if self._pitch > 14 else 2.5
        shown = kinds if self._pitch > 12 * len(kinds) + 12 else [max(kinds, key=[*_MARKS].index)]
        # The line from a copy's source ends on the column itself.
        centre = shown.index("copy") if "copy" in shown else (len(shown) - 1) / 2
        shapes = "".join(mark(kind, x + 12 * (n - centre), y, radius) for n, kind in enumerate(shown))
        sources = " or ".join(dict.fromkeys(_named(source) for event in events for source in event.sources))
        verbs = [f"copies {sources} to" if k == "copy" and sources else _MARKS[k][1] for k in kinds]
        op = events[0].op
        return self._of_op(op, f"{op.name} {', '.join(verbs)} {_named(buffer)}", shapes)
