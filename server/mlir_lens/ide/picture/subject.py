"""What all parts of the memory picture share: a buffer's name and colour, and the way to an op."""

from collections.abc import Callable
from heapq import heappop, heappush

from mlir_lens.analysis.lifetimes import Lifetime, Timeline
from mlir_lens.ide.costs.amounts import show_size
from mlir_lens.ide.picture import canvas
from mlir_lens.ide.picture.layout import steps_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.text.display import shortened

# The line and the column, from 0, to show for an op and to go to.
Locator = Callable[[Operation], tuple[int, int]]


def name_of(buffer: Lifetime) -> str:
    return shortened(buffer.name or "unnamed", 80)


def _paints(buffers: list[Lifetime]) -> dict[Lifetime, str]:
    """Each buffer gets the colour that has the fewest live bytes, and of those the longest unused."""
    loads, paints = dict.fromkeys(canvas.BUFFER_PAINTS, 0), {}
    live: list[tuple[int, int, str]] = []
    for buffer in sorted((it for it in buffers if it.allocated), key=lambda it: it.first):
        while live and live[0][0] < buffer.first:
            _, size, freed = heappop(live)
            loads[freed] -= size
        paint = paints[buffer] = min(loads, key=loads.__getitem__)
        loads[paint] = loads.pop(paint) + (buffer.size.bytes or 1)
        heappush(live, (buffer.last, buffer.size.bytes or 1, paint))
    return paints


class Subject:
    def __init__(self, timeline: Timeline, locate: Locator) -> None:
        self.timeline = timeline
        self.steps = steps_of(timeline)
        self._locate = locate
        self._places: dict[Operation, tuple[int, int]] = {}
        self._numbers = {buffer: number for number, buffer in enumerate(timeline.lifetimes)}
        self._paints = _paints(timeline.lifetimes)

    def _place(self, op: Operation) -> tuple[int, int]:
        if op not in self._places:
            self._places[op] = self._locate(op)
        return self._places[op]

    def line(self, op: Operation) -> int:
        return self._place(op)[0] + 1

    def mention(self, op: Operation) -> str:
        return f"{op.name} on line {self.line(op)}"

    def paint(self, buffer: Lifetime) -> str:
        return self._paints.get(buffer, "rest")

    def of_op(self, op: Operation, shapes: str, title: str = "") -> str:
        line, column = self._place(op)
        return canvas.group(shapes, title or self.mention(op), line=line, column=column)

    def of_buffer(self, buffer: Lifetime, shapes: str) -> str:
        title = f"{name_of(buffer)}: {show_size(buffer.size)}, "
        if buffer.allocated:
            title += f"from {self.mention(buffer.op)} to {self.mention(buffer.last_use)}"
        else:
            title += "not allocated here"
        line, column = self._place(buffer.op)
        return canvas.group(shapes, title, buffer=self._numbers[buffer], line=line, column=column)
