"""Rounds of a parallel loop that write one element, or write what another reads."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import origin_starting_at
from mlir_lens.analysis.memory.fault import MemoryFault, Site
from mlir_lens.analysis.memory.footprints import Footprint, footprint_of, reach_of, surely_overlap, window_of
from mlir_lens.analysis.memory.numbers import Evaluation
from mlir_lens.analysis.memory.program import visible_callee
from mlir_lens.analysis.memory.rounds import Ranges, Witnesses, counters_of
from mlir_lens.analysis.verify.well_formed import is_well_formed
from mlir_lens.interfaces.buffers import OnlyHints, Synchronises, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.functions import is_parameter
from mlir_lens.interfaces.reach import Sweeps, is_masked
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import per_function
from mlir_lens.pausing import checkpoint

_MOST_ACCESSES = 48
_MOST_WITNESSES = 8
Assignment = dict[Value | tuple[Value, int], int]


class _Access(NamedTuple):
    use: Operand
    writes: bool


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
            is_private = root and "mapping" in loop.attributes and origin_starting_at(root).kind == "stack"
            if root and not is_private and (root.op is loop or not loop.encloses(root.op)):
                shared.setdefault(root, []).append(access)
    for accesses in shared.values():
        if any(access.writes for access in accesses):
            yield from islice(_races(loop, accesses[:_MOST_ACCESSES], ranges), 1)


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
        values = (use.value for use in op.operands if use.value and not use.value.op.has("ConstantLike"))
        # With the same arguments, each call does the same.
        is_same = not any(value.op is loop or loop.encloses(value.op) for value in values)
        return [_Access(op.operands[index], writes=True) for index in writes if is_same]
    return _own_accesses(op)


@per_function
def _arguments_written(function: Operation) -> list[int] | None:
    """Those that every call writes. `None` if the function may synchronise."""
    written: set[int] = set()
    ranges = Ranges({})
    search = Witnesses(function, (), lambda values: values[:1], is_strict=True)
    for op in islice(function.walk(), 1, None):
        checkpoint()
        accesses = _own_accesses(op)
        if accesses is None:
            return None
        for use, writes in accesses:
            footprint = footprint_of(use, ranges) if writes else None
            if footprint and footprint.root is use.value and is_parameter(footprint.root):
                written.update(footprint.root.index for _ in islice(search.of(op, ranges), 1))
    return sorted(written)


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


def _rounds(loop: Operation, ranges: Ranges, furthest: int) -> list[Assignment]:
    """The first round, and those that differ from it in one counter. An unknown count is taken to be 2."""
    counters = counters_of(loop)
    first: Assignment = {}
    others = []
    for counter in counters:
        values, start, step = ranges.values(counter), ranges.start(counter), ranges.number(counter.step)
        if start is None or step is None or step <= 0 or values == range(0):
            return []
        first[counter.value] = start
        later = (
            [start + step] if values is None else [*values[1 : furthest + 1], *values[furthest + 1 :][-1:]]
        )
        others += [{counter.value: number} for number in later[: furthest + (furthest > 1)]]
    return [first, *(first | other for other in others)]


def _races(loop: Operation, accesses: list[_Access], ranges: Ranges) -> Iterator[MemoryFault]:
    rounds = _rounds(loop, ranges, 2 if accesses[1:] else 1)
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
    for write in (access for access in accesses if access.writes):
        checkpoint()
        for other in sorted(accesses, key=lambda access: access is not write):
            for at in range(1, len(rounds)):
                for ours, theirs in ((0, at), (at, 0)):
                    if any(surely_overlap(a, b) for a in table[write][ours] for b in table[other][theirs]):
                        yield _fault(loop, write, other, rounds[ours], rounds[theirs])


def _may_be_clipped(use: Operand, footprint: Footprint) -> bool:
    """A transfer that sticks out of a view does not touch what lies beyond."""
    reach = reach_of(use.op)
    return bool(reach and any(it.clips for it in reach.stretches)) and footprint.root is not use.value


def _fault(
    loop: Operation, write: _Access, other: _Access, ours: Assignment, theirs: Assignment
) -> MemoryFault:
    counter = next(key for key in ours if ours[key] != theirs[key])
    assert isinstance(counter, Value)
    name, first, second = write.use.name, ours[counter], theirs[counter]
    related: list[tuple[Site, str]] = [(loop, "its iterations may run at the same time")]
    if other.writes:
        message = f"the iterations with {counter.name} = {first} and {second} write the same part of {name}"
    else:
        message = (
            f"the iteration with {counter.name} = {first} writes a part of {name} "
            f"that the one with {counter.name} = {second} reads"
        )
    if other is not write:
        related.append((other.use, f"the other iteration {'writes' if other.writes else 'reads'} it here"))
    return MemoryFault("data-race", write.use, message, related)
