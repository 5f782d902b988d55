"""Rounds of a parallel loop that write one element, or write what another reads."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import Literal, NamedTuple

from mlir_lens.analysis.memory.aliases import origin_starting_at
from mlir_lens.analysis.memory.fault import MemoryFault, Site
from mlir_lens.analysis.memory.footprints import (
    Footprint,
    Span,
    footprint_of,
    reach_of,
    surely_overlap,
    window_of,
)
from mlir_lens.analysis.memory.numbers import Evaluation, number_in
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.rounds import Ranges, Witnesses, counters_of
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.buffers import OnlyHints, Synchronises, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.execution import Counter
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.interfaces.reach import Sweeps, is_masked
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_function
from mlir_lens.pausing import checkpoint

_MOST_ACCESSES = 48
_MOST_WITNESSES = 8
# The rounds of each counter that are compared, beside its last: neighbours, and the widths of usual rows.
_NEAR = (1, 2)
_FAR = (*range(1, 17), *(2**power for power in range(5, 13)))
_MOST_ACCESSES_FOR_FAR = 6
_Part = Literal["all", "fixed", "any"]
Assignment = dict[Value | tuple[Value, int], int]


class _Access(NamedTuple):
    """One that `is_vague` writes a part of its operand that we do not know, but the same in each round."""

    use: Operand
    writes: bool
    is_vague: bool = False


def races_in(loop: Operation, ranges: Ranges) -> Iterator[MemoryFault]:
    if _may_have_private_memory(loop):
        return
    shared: dict[Value, list[_Access]] = {}
    for op in _ops_of(loop):
        checkpoint()
        accesses = _accesses(op, loop)
        if accesses is None:
            return
        for access in accesses:
            root = window_of(access.use.value, ranges).root if access.use.value else None
            if root and _is_shared(root, loop):
                shared.setdefault(root, []).append(access)
    for accesses in shared.values():
        if any(access.writes for access in accesses) and not _are_tiles(loop, accesses, ranges):
            yield from islice(_races(loop, accesses[:_MOST_ACCESSES], ranges), 1)


def _is_shared(root: Value, loop: Operation) -> bool:
    kind = origin_starting_at(root).kind
    if kind == "stack" and "mapping" in loop.attributes:
        return False
    return kind == "global" or root.op is loop or not loop.encloses(root.op)


def _are_tiles(loop: Operation, accesses: list[_Access], ranges: Ranges) -> bool:
    """The usual case, which needs no search: each round keeps to one place, and each counter moves it on."""
    prints = [footprint_of(access.use, ranges) for access in accesses]
    if prints[0] is None or prints[0].spans is None or any(it != prints[0] for it in prints):
        return False

    def moves_on(counter: Counter, span: Span) -> bool:
        stride = span.offset.get(counter.value, 0) * (ranges.number(counter.step) or 0)
        size = number_in(span.size)
        return span.offset.keys() <= {1, counter.value} and abs(stride) > ((size or 1) - 1) * span.stride

    return all(any(moves_on(it, span) for span in prints[0].spans) for it in counters_of(loop))


def _may_have_private_memory(loop: Operation) -> bool:
    """In a kernel, the code around the loop runs on each thread too, with buffers of that thread's own."""
    around = [*takewhile(lambda op: not op.has("SymbolTable"), loop.ancestors())]
    is_kernel = any("kernel" in it.attributes or "gpu.kernel" in it.attributes for it in around)
    is_foreign = any(not it.interface(RegionFlow) and not it.has("FunctionOpInterface") for it in around)
    return (is_kernel or is_foreign) and not any(it.is_tensor for it in loop.results)


def _ops_of(loop: Operation) -> Iterator[Operation]:
    """The threads of a loop on tensors meet only in its terminator."""
    end = loop.regions[0].blocks[0].terminator if loop.regions[0].blocks else None
    return islice(end.walk() if end and any(it.is_tensor for it in loop.results) else loop.walk(), 1, None)


def _accesses(op: Operation, loop: Operation) -> list[_Access] | None:
    """`None` for an op by which the threads may agree on who goes first."""
    if op.has("ParallelCombiningOpInterface") and (reach := reach_of(op)):
        return [_Access(reach.container, writes=True)]
    if op.has("CallOpInterface"):
        callee = visible_callee(op)
        writes = _arguments_written(callee) if callee else None
        if writes is None:
            return None
        values = ((use.index, use.value) for use in op.operands if use.value)
        inner = [(at, it) for at, it in values if it.op is loop or loop.encloses(it.op)]
        varying = {at for at, value in inner if not value.op.has("ConstantLike")}
        return [
            _Access(op.operands[index], writes=True, is_vague=part != "all")
            for index, part in writes
            # With the same arguments, each call does the same.
            if part == "all" or not varying or (part == "fixed" and index not in varying)
        ]
    return _own_accesses(op)


@per_function
def _arguments_written(function: Operation) -> list[tuple[int, _Part]] | None:
    """Those that every call writes, and where. `None` if the function may synchronise."""
    written: set[tuple[int, _Part]] = set()
    ranges = Ranges({})
    search = Witnesses(function, (), lambda values: values[:1], is_strict=True)
    for op in islice(function.walk(), 1, None):
        checkpoint()
        accesses = _own_accesses(op)
        if accesses is None:
            return None
        for use, writes, _ in accesses:
            footprint = footprint_of(use, ranges) if writes else None
            if footprint and footprint.root is use.value and is_parameter(footprint.root):
                found = footprint.root.index, _part_of(footprint)
                written.update(found for _ in islice(search.of(op, ranges), 1))
    return sorted(written)


def _part_of(footprint: Footprint) -> _Part:
    if footprint.is_whole:
        return "all"
    is_fixed = footprint.spans and all(number_in(span.offset) is not None for span in footprint.spans)
    return "fixed" if is_fixed else "any"


def _own_accesses(op: Operation) -> list[_Access] | None:
    effects = known_effects(op) if is_well_formed(op) else None
    if effects is None or op.interface(Synchronises):
        return None
    if not effects or is_masked(op) or op.interface(OnlyHints):
        return []
    sweeps, reach = op.interface(Sweeps), reach_of(op)
    found: dict[Operand, bool] = {}
    for kind, use, *_ in effects:
        if isinstance(use, Operand) and is_memref(use) and kind in ("read", "write"):
            if sweeps:
                is_exact = sweeps.covers(use) and (kind == "write" or sweeps.uses_elements(use))
            else:
                is_exact = reach is not None and reach.container is use
            if is_exact:
                found[use] = found.get(use, False) or kind == "write"
    return [*map(_Access, found, found.values())]


def _rounds(loop: Operation, ranges: Ranges, distances: Sequence[int]) -> list[Assignment]:
    """The first round, and those that differ from it in one counter. An unknown count is taken to be 2."""
    counters = counters_of(loop)
    first: Assignment = {}
    others: list[list[Assignment]] = []
    for counter in counters:
        values, start, step = ranges.values(counter), ranges.start(counter), ranges.number(counter.step)
        if start is None or step is None or step <= 0 or values == range(0):
            return []
        first[counter.value] = start
        last = 1 if values is None else len(values) - 1
        later = sorted({at for at in (*distances, last) if 0 < at <= last})
        others.append([{counter.value: start + at * step} for at in later])
    return [first, *(first | other for nearest in zip_longest(*others) for other in nearest if other)]


def _races(loop: Operation, accesses: list[_Access], ranges: Ranges) -> Iterator[MemoryFault]:
    rounds = _rounds(loop, ranges, _NEAR if accesses[_MOST_ACCESSES_FOR_FAR:] else _FAR)
    starts = [Evaluation(known, loop) for known in rounds]

    def places(access: _Access, start: Evaluation) -> list[Footprint]:
        use = access.use
        indices = [it.value for it in use.op.operands if it.value]
        varied = frozenset().union(*map(ranges.counters_behind, indices))
        # A condition that all rounds share may still keep two different ops apart.
        search = Witnesses(loop, varied, lambda it: {*it[:2], it[-1]}, bool(accesses[1:]), loop)
        prints = (footprint_of(use, known) for known in islice(search.of(use.op, start), _MOST_WITNESSES))
        return [it for it in prints if it and not _may_be_clipped(use, it)]

    if len(rounds) < 2:
        return
    table = {access: [places(access, start) for start in starts] for access in accesses}
    # The first round, and the second of each counter, are compared with all later ones.
    early = range(len(counters_of(loop)) + 1)
    pairs = [(one, other) for one in early for other in range(one + 1, len(rounds))]
    for write in (access for access in accesses if access.writes):
        checkpoint()
        for other in sorted(accesses, key=lambda access: access is not write):
            for pair in pairs if other is write or not (write.is_vague or other.is_vague) else ():
                for ours, theirs in (pair, pair[::-1]):
                    if any(surely_overlap(a, b) for a in table[write][ours] for b in table[other][theirs]):
                        yield _fault(loop, write, other, rounds[ours], rounds[theirs])


def _may_be_clipped(use: Operand, footprint: Footprint) -> bool:
    """A transfer that sticks out of a view does not touch what lies beyond."""
    reach = reach_of(use.op)
    return bool(reach and any(it.clips for it in reach.stretches)) and footprint.root is not use.value


def _listed(words: Sequence[str]) -> str:
    return f"({', '.join(words)})" if words[1:] else words[0]


def _fault(
    loop: Operation, write: _Access, other: _Access, ours: Assignment, theirs: Assignment
) -> MemoryFault:
    counters = [key for key in ours if isinstance(key, Value) and ours[key] != theirs[key]]
    name, counter = write.use.name, _listed([it.name for it in counters])
    first, second = (_listed([str(numbers[it]) for it in counters]) for numbers in (ours, theirs))
    related: list[tuple[Site, str]] = [(loop, "its iterations may run at the same time")]
    if other.writes:
        message = f"the iterations with {counter} = {first} and {second} write the same part of {name}"
    else:
        message = (
            f"the iteration with {counter} = {first} writes a part of {name} "
            f"that the one with {counter} = {second} reads"
        )
    if other is not write:
        related.append((other.use, f"the other iteration {'writes' if other.writes else 'reads'} it here"))
    return MemoryFault("data-race", write.use, message, related)
