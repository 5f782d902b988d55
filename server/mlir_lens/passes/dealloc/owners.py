"""Which buffers the pass takes charge of, and which deallocs of the program it places anew."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.passes.dealloc.flow import Flow
from mlir_lens.rewrite.declined import described

DEALLOC = "memref.dealloc"
# Others, such as `gpu.alloc`, have frees of their own.
_FREED_BY_DEALLOC = ("memref.alloc", "memref.realloc", "bufferization.clone")


class Unfreed(NamedTuple):
    """A buffer that may leak, and a clause on why it cannot be freed."""

    value: Value
    reason: str


class Charge(NamedTuple):
    """The pass frees the allocations and call results in `buffers`, and is free to drop `deallocs`."""

    buffers: set[Value]
    deallocs: dict[Operation, None]
    unfreed: list[Unfreed]
    freed_elsewhere: dict[Value, str]


def allocates_on_heap(value: Value) -> bool:
    effects = () if value.is_argument else known_effects(value.op) or ()
    return any(it.kind == "allocate" and it.target is value and not it.resource for it in effects)


def connected(flow: Flow) -> Iterator[list[Value]]:
    """The groups of values that may pass buffers to each other."""
    takers, seen = flow.takers(), set()
    for start in flow.values:
        if start not in seen:
            seen.add(start)
            group = [start]
            for value in group:
                for other in (*flow.givers.get(value, ()), *takers.get(value, ())):
                    if other not in seen:
                        seen.add(other)
                        group.append(other)
            yield group


def take_charge(flow: Flow, leaking: Collection[Value], only: Value | None) -> Charge:
    """With `only`, of nothing but the buffers that may be mixed up with that one."""
    charge = Charge(set(), {}, [], {})
    frees: dict[Value | None, list[Operation]] = {}
    for use in flow.frees:
        frees.setdefault(use.value, []).append(use.op)
    groups = [*connected(flow)]
    for group in groups:
        ops = [op for value in group for op in frees.get(value, ())]
        is_wanted = only is None or only in group
        if (
            ops
            and is_wanted
            and _can_start_afresh(flow, group, ops, bool(only) or any(it in leaking for it in group))
        ):
            charge.deallocs.update(dict.fromkeys(ops))
    for use in flow.frees:
        if use.value and use.op not in charge.deallocs:
            charge.freed_elsewhere[use.value] = f"{described(use.op)} frees it on some paths"
    flow.spread(charge.freed_elsewhere)
    for group in groups:
        for value in group if only is None or only in group else ():
            if value in charge.freed_elsewhere:
                charge.unfreed.extend([Unfreed(value, charge.freed_elsewhere[value])] * (value in leaking))
            elif _may_be_new(flow, value):
                if reason := _obstacle(flow, value):
                    charge.unfreed.append(Unfreed(value, reason))
                else:
                    charge.buffers.add(value)
    return charge


def _may_be_new(flow: Flow, value: Value) -> bool:
    if value.is_argument or not value.op.has("CallOpInterface"):
        return allocates_on_heap(value)
    return flow.contract_of(value.op).results[value.index].owned is not False


def _obstacle(flow: Flow, value: Value) -> str:
    op = value.op
    if value in flow.lost:
        return flow.lost[value]
    if not op.has("CallOpInterface"):
        return "" if op.name in _FREED_BY_DEALLOC else f"it is not known what frees the result of {op.name}"
    result = flow.contract_of(op).results[value.index]
    return result.doubt if result.owned == "varies" else ""


def _can_start_afresh(flow: Flow, group: list[Value], frees: list[Operation], is_wrong: bool) -> bool:
    """Whether all that the deallocs may free is ours to free. A working scheme of flags is left alone."""
    if any(op.name != DEALLOC for op in frees) or any(it in flow.lost or it in flow.lent for it in group):
        return False
    freed = {use.value: "" for op in frees for use in op.operands if use.value}
    flow.spread(freed)
    starts = [it for it in freed if not flow.givers.get(it) or it.op.has("CallOpInterface")]
    is_ours = all(
        _may_be_new(flow, it) and not _obstacle(flow, it) and not flow.givers.get(it) for it in starts
    )
    return is_ours and (is_wrong or not any(map(_is_under_flag, frees)))


def _is_under_flag(dealloc: Operation) -> bool:
    parent = dealloc.block.region.op
    flow = parent.interface(RegionFlow)
    others = (op for op in parent.children if op.name != DEALLOC and not op.has("Terminator"))
    return (
        flow is not None
        and flow.branches
        and all(known_effects(op) == [] and not op.regions for op in others)
    )
