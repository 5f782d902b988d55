"""Bugs in what buffers hold: reads of what nothing wrote, and writes that nothing reads."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from mlir_lens.analysis.memory.certainty import certainty
from mlir_lens.analysis.memory.conditions import NEVER, Condition, any_of, both, implies, negated
from mlir_lens.analysis.memory.fault import MemoryFault, Site, where_from
from mlir_lens.analysis.memory.footprints import footprint_of, reach_of
from mlir_lens.analysis.memory.numbers import added, number_in
from mlir_lens.analysis.memory.rounds import Interval, Ranges
from mlir_lens.analysis.memory.trace import Buffer, Step, Trace, may_run
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.reach import Sweeps
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.pausing import checkpoint

# For each dimension the first and last index, or `None` for all. A box that is `None` is the whole buffer.
Box = tuple[Interval | None, ...] | None
_MOST_BOXES = 16


def needs_contents(use: Operand) -> bool:
    """Whether a read that the op declares surely makes use of what it finds."""
    op = use.op
    if sweeps := op.interface(Sweeps):
        return sweeps.uses_elements(use) and not _may_be_passed_over(use)
    reach, users = reach_of(op), [it.op for result in op.results for it in result.uses]
    # A select may pick something else in just the round in which there is nothing yet.
    is_selected = bool(users) and all(user.has("SelectLikeOpInterface") for user in users)
    return reach is not None and reach.container is use and not is_selected


def _may_be_passed_over(use: Operand) -> bool:
    """A reduction may start itself, by choosing something else than its output in the first round."""
    op = use.op
    if use.role != "outputs" or not op.regions or not op.regions[0].arguments[use.index :]:
        return False
    values = [op.regions[0].arguments[use.index]]
    for value in values:
        for it in value.uses:
            if it.op.parent is op and not (it.index and it.op.has("SelectLikeOpInterface")):
                if not it.op.results:
                    return False
                values += [result for result in it.op.results if result not in values]
    return True


def uninitialized(use: Operand, related: Sequence[tuple[Site, str]], part: bool = False) -> MemoryFault:
    op, sweeps = use.op, use.op.interface(Sweeps)
    is_output = sweeps is not None and use.role in ("outputs", "inits", "init")
    verb = f"{op.name} accumulates into {use.name}" if is_output else f"{use.name} is read"
    problem = "a part of it has never been written" if part else "nothing has been written to it"
    return MemoryFault("uninitialized-read", use, f"{verb}, but {problem}", related)


class Initialization:
    """`first_reads` has, for each argument, a read that comes before any write."""

    def __init__(self, trace: Trace, ranges: Ranges) -> None:
        self._trace = trace
        self._ranges = ranges
        # Only the buffers that may have unwritten parts are listed.
        self._written: dict[Buffer, list[tuple[Condition, Box]]] = {}
        self._copied: dict[Buffer, list[tuple[Site, str]]] = {}
        self._reset: set[Buffer] = set()
        self._writes: dict[Buffer, list[int]] = {}
        for time, step in enumerate(trace.steps):
            for target in step.targets if step.kind in ("write", "escape") else ():
                self._writes.setdefault(target.buffer, []).append(time)
        self.first_reads: dict[Buffer, Step] = {}
        self.faults: list[MemoryFault] = []
        self._check()

    def _check(self) -> None:
        steps, written = self._trace.steps, self._written
        written.update((it, []) for it in self._trace.buffers if it.origin.kind == "argument")
        postponed = []
        for time, step in enumerate(steps):
            checkpoint()
            if step.kind == "allocate":
                written[step.targets[0].buffer] = []
            elif step.kind in ("escape", "doubt"):
                for target in step.targets:
                    written.pop(target.buffer, None)
            elif step.kind == "write":
                self._write(step, time)
            elif (
                step.kind == "read" and any(it.buffer in written for it in step.targets) and _is_telling(step)
            ):
                if _may_wait_for_later_rounds(step):
                    postponed.append(step)
                else:
                    self._read(step)
        for buffer in self._reset:
            written.pop(buffer, None)
        for step in postponed:
            self._read(step, whichever_path=True)

    def _write(self, step: Step, time: int) -> None:
        if self._copies_gaps(step, time):
            return
        for buffer, when, *_ in step.targets:
            if (boxes := self._written.get(buffer)) is None:
                continue
            happens, (box, _, _) = both(step.path, when), self._box(step, buffer)
            if box is None and implies(buffer.born, happens):
                del self._written[buffer]
            elif (happens, box) not in boxes:
                boxes.append((happens, box))
                if len(boxes) > _MOST_BOXES:
                    del self._written[buffer]

    def _copies_gaps(self, step: Step, time: int) -> bool:
        """A copy writes only what had been written to its source, and spoils the rest."""
        source = _copied_by(self._trace.steps, time)
        if source is None or len(source.targets) != 1 or len(step.targets) != 1:
            return False
        origin, buffer = source.targets[0].buffer, step.targets[0].buffer
        boxes = self._written.get(origin)
        if (
            boxes is None
            or origin is buffer
            or not (origin.origin.is_allocated and buffer.origin.is_allocated)
        ):
            return False
        loops = [it.loop for it in step.round.outwards() if it.loop.start > origin.time] if step.round else []
        writes = self._writes.get(origin, [])
        # The source may have been written by the time of a later round.
        if loops and bisect_left(writes, loops[-1].end) > bisect_left(writes, time):
            return False
        _, is_whole, _ = self._box(step, buffer)
        if boxes and not (is_whole and self._box(source, origin)[1]):
            return False
        if is_whole and not buffer.is_lost and step.path == buffer.born and not may_run(step):
            self._reset.update([buffer] * (self._written.get(buffer) != []))
            self._written[buffer] = []
        if buffer in self._written:
            self._written[buffer] += [(both(step.path, when), box) for when, box in boxes]
            story = f"this copies {origin.origin.name}, which has not been written"
            self._copied[buffer] = [
                (step.op, story),
                *self._copied.get(origin, [where_from(origin.origin)])[-1:],
            ]
        return True

    def _read(self, step: Step, whichever_path: bool = False) -> None:
        assert step.use
        unwritten, is_part = [], False
        for buffer, when, *_ in step.targets:
            if (boxes := self._written.get(buffer)) is None:
                continue
            if not buffer.origin.is_allocated:
                if not boxes and not whichever_path:
                    self.first_reads.setdefault(buffer, step)
                continue
            box, _, corners = self._box(step, buffer) if boxes else (None, True, [])
            covers = [
                any_of(path for path, other in boxes if _meet(place, other)) for place in (box, *corners)
            ]
            gaps = [negated(cover) for cover in covers if cover is NEVER or not whichever_path]
            if both(step.path, gap := both(when, any_of(gaps))) is not NEVER:
                unwritten.append((buffer, gap))
                is_part |= any(implies(step.path, path) for path, _ in boxes)
        wrong = both(step.sure, any_of(gap for _, gap in unwritten))
        if (sure := certainty(self._trace, step.path, wrong, step.round)) is not None:
            buffer = unwritten[0][0]
            related = [where_from(buffer.origin), *self._copied.get(buffer, ())]
            related += [(step.inside, "the callee reads it here")] if step.inside else []
            fault = uninitialized(step.use, related, is_part)
            message = fault.message + ", for some values of the arguments" * sure
            self.faults.append(fault._replace(message=message, needs_free_arguments=sure))

    def _box(self, step: Step, buffer: Buffer) -> tuple[Box, bool, list[Box]]:
        """All that the step may get at, whether that is the whole buffer, and some that it surely does."""
        footprint = footprint_of(step.use, self._ranges) if step.use else None
        if step.use is None or footprint is None or footprint.root is not buffer.origin.source:
            return None, step.use is None, []
        if footprint.spans is None:
            return None, footprint.is_whole, []
        box, is_fixed = [], not step.inside
        for offset, size, stride, _ in footprint.spans:
            first = self._ranges.interval(offset)
            last = self._ranges.interval(added(offset, added(size, {1: -1}), stride))
            box.append((first[0], last[1]) if first and last else None)
            is_fixed = is_fixed and None not in (number_in(offset), number_in(size))
        ends = _sure_ends(step.use) if is_fixed else ()
        corners: list[Box] = [tuple(it and (it[end], it[end]) for it in box) for end in ends]
        is_whole = footprint.is_whole and not footprint.is_regrouped
        return None if footprint.is_whole else tuple(box), is_whole, corners


def _is_telling(read: Step) -> bool:
    """To copy what is undefined is no fault yet, and bufferization often does."""
    if read.use is None or read.sure is NEVER or read.op.interface(Copies):
        return False
    return read.inside is not None or needs_contents(read.use)


def _copied_by(steps: Sequence[Step], time: int) -> Step | None:
    """The read of the copy whose write has this time."""
    op = steps[time].op
    near = steps[max(time - 1, 0) : time + 2] if op.interface(Copies) else ()
    return next((step for step in near if step.op is op and step.kind == "read"), None)


def _sure_ends(use: Operand) -> Sequence[int]:
    """Whether the op surely reads the first element of what it may read (0), and the last (1)."""
    if sweeps := use.op.interface(Sweeps):
        return (0, 1) if sweeps.covers(use) else () if sweeps.subscripts(use) is None else (0,)
    reach = reach_of(use.op)
    return (0,) if not reach or any(stretch.clips for stretch in reach.stretches) else (0, 1)


def _meet(first: Box, second: Box) -> bool:
    pairs = zip(first or (), second or (), strict=False)
    return all(
        not ours or not theirs or (ours[0] <= theirs[1] and theirs[0] <= ours[1]) for ours, theirs in pairs
    )


def _may_wait_for_later_rounds(step: Step) -> bool:
    """Whether the read may be skipped in the first round, so that writes after it in the loop come first."""
    if step.round is None:
        return False
    oldest = min(target.buffer.time for target in step.targets)
    rounds = [it for it in step.round.outwards() if it.loop.start > oldest]
    if not rounds:
        return False
    is_unknown = rounds[-1].is_guarded and not _is_loop(rounds[-1].loop.op)
    return is_unknown or step.path != step.round.path or any(it.is_guarded for it in rounds[:-1])


def _is_loop(op: Operation) -> bool:
    return op.has("LoopLikeOpInterface") or bool(op.parsed.successors)


def first_of_each(faults: Sequence[MemoryFault]) -> Iterator[MemoryFault]:
    """One for each buffer, as one missing fill spoils every read that follows."""
    seen = set()
    for fault in faults:
        if fault.related[0][0] not in seen:
            seen.add(fault.related[0][0])
            yield fault
