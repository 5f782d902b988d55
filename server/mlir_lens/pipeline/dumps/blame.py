"""Follows one op from dump to dump."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.pipeline.dumps.history import DumpRow, place_of, row_of
from mlir_lens.pipeline.dumps.steps import Step
from mlir_lens.pipeline.dumps.timeline import Timeline
from mlir_lens.text.buffer import indentation
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document


class Hop(NamedTuple):
    """An op across one step. It has no place `before` the step that made it, nor `after` its removal."""

    step: Step
    before: DumpRow | None
    after: DumpRow | None
    has_changed: bool = False


def op_starting_on(document: Document, line: int) -> Operation:
    """Or else the one that the line's first word belongs to."""
    return document.op_at(Position(line, len(indentation(document.buffer.lines[line]))))


def op_at(timeline: Timeline, place: DumpRow) -> DumpRow | None:
    """Where the op starts that has this row."""
    lines = timeline.history.dumps[place.dump].lines
    if not 0 <= place.row < len(lines) or timeline.history.dumps[place.dump].problem:
        return None
    document = timeline.document(timeline.history.as_dumped(place.dump))
    op = op_starting_on(document, place.row)
    return DumpRow(place.dump, op.line) if op.name and not op.is_root else None


def hop_back(timeline: Timeline, place: DumpRow) -> Hop | None:
    """Across the step that led to the op's dump. `None` if no earlier dump shows its function."""
    for step in timeline.steps_into(place.dump):
        states = timeline.states(step)
        row = states and row_of(states[1], place)
        if states and row is not None and (effect := timeline.effect(step)):
            earlier = row if effect.back is None else effect.back[row]
            return Hop(
                step, place_of(states[0], earlier) if earlier >= 0 else None, place, row in effect.changed
            )
    return None


def hop_forward(timeline: Timeline, place: DumpRow) -> Hop | None:
    """Across the next step that shows the op's function. `None` if there is none."""
    for moment in range(place.dump + 1, len(timeline.history.dumps)):
        for step in timeline.steps_into(moment):
            states = timeline.states(step)
            row = states and row_of(states[0], place)
            if states and row is not None and (effect := timeline.effect(step)):
                if effect.back is not None and row not in effect.back:
                    return Hop(step, place, None)
                later = row if effect.back is None else effect.back.index(row)
                return Hop(step, place, place_of(states[1], later), later in effect.changed)
    return None


def lineage(timeline: Timeline, place: DumpRow) -> Iterator[Hop]:
    """Back to the step that made the op, or as far as there are dumps."""
    current: DumpRow | None = place
    while current and (hop := hop_back(timeline, current)):
        yield hop
        current = hop.before
