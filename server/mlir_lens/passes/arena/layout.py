"""The arenas of a function: one for each memory space, with a place for each buffer of static size."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.types import MemRefType
from mlir_lens.passes.arena.candidates import Candidate, Candidates, threads_of
from mlir_lens.passes.arena.packing import Request, most_live, packed, rounded_up
from mlir_lens.passes.dealloc.planner import Planner

_LEAST_ALIGNMENT = 64


class Slot(NamedTuple):
    """`first` and `last` are places in the function's ops in text order.

    In a parallel loop `offset` is that for the first iteration, and each further one adds the loop's stride.
    """

    value: Value
    offset: int
    size: int
    first: int
    last: int
    strides: Sequence[tuple[Operation, int]] = ()


class Arena(NamedTuple):
    """`live` is the most bytes that are in use at once, so that no layout could be smaller."""

    space: Attribute | None
    size: int
    slots: Sequence[Slot]
    alignment: int
    live: int
    deallocs: Sequence[Operation]
    last_op: Operation


class Layout(NamedTuple):
    """`left_out` has a clause for each allocation that stays."""

    arenas: Sequence[Arena]
    left_out: Mapping[Value, str]


def plan_arena(function: Operation) -> Sequence[Arena]:
    return layout_of(function).arenas


def layout_of(function: Operation) -> Layout:
    candidates = Candidates(Planner([function], None).plans[function].flow)
    spaces: dict[Attribute | None, list[Candidate]] = {}
    for candidate in candidates.found:
        assert isinstance(candidate.value.type, MemRefType)
        spaces.setdefault(candidate.value.type.space, []).append(candidate)
    arenas = []
    for space, members in spaces.items():
        requests, slots = _frame(members, 0, candidates)
        size, alignment = _extent(requests, slots)
        deallocs = [op for member in members for op in member.deallocs]
        flat = sorted(
            (slot for group in slots for slot in group[1]), key=lambda it: candidates.first[it.value.op]
        )
        last = candidates.ops[max(request.last for request in requests)]
        arenas.append(
            Arena(space, size, flat, max(alignment, _LEAST_ALIGNMENT), most_live(requests), deallocs, last)
        )
    return Layout(arenas, candidates.left_out)


_Placed = list[tuple[int, list[Slot]]]


def _frame(members: Sequence[Candidate], depth: int, times: Candidates) -> tuple[list[Request], _Placed]:
    """Packs one iteration of `depth` parallel loops. All of a further loop within it is one request."""
    requests, contents = [], []
    loops: dict[Operation, list[Candidate]] = {}
    for member in members:
        if member.loops[depth:]:
            loops.setdefault(member.loops[depth], []).append(member)
        else:
            size, _, first, last = member.request
            requests.append(member.request)
            contents.append([Slot(member.value, 0, size, first, last)])
    for loop, inner in loops.items():
        inner_requests, placed = _frame(inner, depth + 1, times)
        size, alignment = _extent(inner_requests, placed)
        # Threads that share a cache line slow each other down.
        alignment = max(alignment, _LEAST_ALIGNMENT)
        stride = rounded_up(size, alignment)
        total = stride * prod(map(len, threads_of(loop)))
        requests.append(Request(total, alignment, times.first[loop], times.last[loop]))
        slots = (slot for _, group in placed for slot in group)
        contents.append([slot._replace(strides=[(loop, stride), *slot.strides]) for slot in slots])
    pairs = zip(packed(requests), contents, strict=True)
    return requests, [(at, [slot._replace(offset=slot.offset + at) for slot in slots]) for at, slots in pairs]


def _extent(requests: Sequence[Request], placed: _Placed) -> tuple[int, int]:
    """The size and the alignment."""
    ends = (offset + request.size for request, (offset, _) in zip(requests, placed, strict=True))
    return max(ends), max(request.alignment for request in requests)
