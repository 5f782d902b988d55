"""A timeline as an editor shows it: its rows, each pass's diff, and the way of an op through the dumps."""

from typing import Literal, NamedTuple

from mlir_lens.pipeline.diff.listing import listing
from mlir_lens.pipeline.dumps.blame import hop_back, hop_forward, lineage, op_at
from mlir_lens.pipeline.dumps.history import DumpRow, place_of, row_of
from mlir_lens.pipeline.dumps.timeline import Timeline
from mlir_lens.pipeline.following.followed import run_line_for

Direction = Literal["origin", "before", "after"]


class PassTexts(NamedTuple):
    """`old` is in the names of `new`, and differs only where ops do. Without it, `summary` says why."""

    old: str | None
    new: str
    summary: str


class Move(NamedTuple):
    """Where to go, if anywhere, and what to say."""

    place: DumpRow | None
    message: str


def pass_texts(timeline: Timeline, number: int) -> PassTexts:
    """The symbols that a function uses and the options come last, so that a line is a row of the snapshot."""
    step, history = timeline.steps[number], timeline.history
    snapshot = step.after(history) or step.before(history) or ()
    own = history.lines(snapshot)
    document = timeline.document(timeline.with_context(step, snapshot))
    tail = "".join([*document.buffer.lines[len(own) :], run_line_for(document.settings.forced_options or "")])
    if (changes := timeline.changes(step)) is None:
        return PassTexts(None, "".join(own) + tail, timeline.why_not_compared(step))
    old = "".join([f"{line.text}\n" for line in listing(changes) if line.sign != "+" and line.text])
    return PassTexts(old + tail, "".join(own) + tail, str(changes.counts))


def place_in_pass(timeline: Timeline, number: int, line: int) -> DumpRow | None:
    step = timeline.steps[number]
    snapshot = step.after(timeline.history) or step.before(timeline.history) or ()
    return place_of(snapshot, line) if 0 <= line < sum(it.end - it.first for it in snapshot) else None


def pass_showing(timeline: Timeline, place: DumpRow) -> tuple[int, int] | None:
    """The number of the step whose outcome has the place, and its line there."""
    for step in timeline.steps_into(place.dump):
        if (row := row_of(step.after(timeline.history) or (), place)) is not None:
            return timeline.steps.index(step), row
    return None


def follow_op(timeline: Timeline, cursor: DumpRow | None, direction: Direction) -> Move:
    place = cursor and op_at(timeline, cursor)
    if place is None:
        return Move(None, "There is no op of a dump at the cursor.")
    if direction == "origin":
        hops = [*lineage(timeline, place)]
        changers = dict.fromkeys(timeline.name(hop.step) for hop in reversed(hops) if hop.has_changed)
        changed = f" It was changed by {', '.join(changers)}." * bool(changers)
        if hops and hops[-1].before is None:
            return Move(hops[-1].after, f"This op was made by {timeline.name(hops[-1].step)}.{changed}")
        return Move(hops[-1].before if hops else place, f"This op was there before these passes.{changed}")
    hop = (hop_back if direction == "before" else hop_forward)(timeline, place)
    if hop is None:
        return Move(None, f"No {'earlier' if direction == 'before' else 'later'} dump shows this function.")
    name, target = timeline.name(hop.step), hop.before if direction == "before" else hop.after
    if target is None:
        return Move(None, f"This op is {'made' if direction == 'before' else 'removed'} by {name}.")
    return Move(
        target, f"{direction.title()} {name}, which {'changes' if hop.has_changed else 'keeps'} this op."
    )
