"""Which values may be which buffers, and how a buffer escapes. Everything is worked out on demand."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from mlir_lens.analysis.memory.facts import Escape, FunctionSummary, Origin
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.interfaces.buffers import (
    Handover,
    Prints,
    RunsLater,
    TakesAddress,
    global_named_by,
    handovers_of,
    is_memref,
)
from mlir_lens.interfaces.control_flow import Branch, RegionFlow
from mlir_lens.interfaces.effects import Effect, MemoryEffects, known_effects
from mlir_lens.interfaces.execution import Comparison, IntegerFunction
from mlir_lens.interfaces.functions import argument_attributes, is_parameter
from mlir_lens.ir.dominance import predecessors
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import ComplexType, FloatType, IndexType, IntegerType, MemRefType, VectorType
from mlir_lens.pausing import checkpoint

_STACK = "AutomaticAllocationScopeResource"
_PLAIN_DATA = (IntegerType, FloatType, IndexType, ComplexType, VectorType)


def target_value(effect: Effect) -> Value | None:
    return effect.target.value if isinstance(effect.target, Operand) else effect.target


def leaves_region(op: Operation) -> bool:
    return op.has("Terminator") and not op.parsed.successors


def runs_on_the_spot(op: Operation, within: Operation) -> bool:
    """Whether every op between the two is done with its regions when it ends, unlike a task."""
    if not within.encloses(op):
        return True
    between = takewhile(lambda outer: outer is not within, op.ancestors())
    return all(map(finishes_regions, between))


def finishes_regions(op: Operation) -> bool:
    has_token = op.has("GPU_AsyncOpInterface") and bool(op.results)
    is_modelled = op.interface(RegionFlow) or op.interface(MemoryEffects) or op.has("Terminator")
    return op.parsed.understood and bool(is_modelled) and not has_token


def users_of_address(address: Value) -> list[Operation]:
    """The ops that use it, or a number that is calculated from it."""
    found = dict.fromkeys(use.op for use in address.uses)
    pending = [*found]
    for op in pending:
        if op.interface(IntegerFunction) and not op.interface(Comparison):
            new = {use.op: None for result in op.results for use in result.uses if use.op not in found}
            pending += new
            found |= new
    return [*found]


def stays_a_number(address: Value) -> bool:
    """Whether an address is only calculated with, compared and printed, so that nothing is reached by it."""
    return all(op.interface(IntegerFunction) or op.interface(Prints) for op in users_of_address(address))


class _Handovers:
    """One op's handovers, by both ends."""

    __slots__ = ("into", "out_of")

    def __init__(self, handovers: list[Handover]) -> None:
        self.into: dict[Value, list[Handover]] = {}
        self.out_of: dict[Operand, list[Handover]] = {}
        for handover in handovers:
            self.into.setdefault(handover.value, []).append(handover)
            self.out_of.setdefault(handover.operand, []).append(handover)


class Aliases:
    """`callee_of` sums up the function that an op calls, and gives `None` for any other op."""

    def __init__(self, callee_of: Callable[[Operation], FunctionSummary | None]) -> None:
        self.callee_of = callee_of
        self._handovers: dict[Operation, _Handovers] = {}
        self._origins: dict[Value, frozenset[Origin]] = {}
        # By the region of the value that was asked about: those from which no buffer is lost track of.
        self._followed: dict[Region, set[Value]] = {}
        self._escapes: dict[Value, list[Escape]] = {}

    def origins(self, value: Value) -> frozenset[Origin]:
        """Every buffer that the value may be, or be a view of."""
        chain: dict[Value, None] = {}
        while value not in self._origins:
            given, own = self._sources(value)
            if len(given) == 1 and not own and value not in chain:
                chain[value] = None
                value = given[0]
            else:
                self._origins[value] = self._gather(value)
        found = self._origins[value]
        self._origins.update(dict.fromkeys(chain, found))
        return found

    def sole_origin(self, value: Value) -> Origin | None:
        origins = self.origins(value)
        return next(iter(origins)) if len(origins) == 1 else None

    def must_alias(self, first: Value, second: Value) -> bool:
        """Whether both are surely in one buffer, though perhaps in different parts of it."""
        origin = self.sole_origin(first)
        return first is second or (origin is not None and origin == self.sole_origin(second))

    def may_alias(self, first: Value, second: Value) -> bool:
        overlap = self.may_overlap(self.origins(first), self.origins(second))
        return overlap and not self._are_declared_distinct(first, second)

    def may_overlap(self, first: frozenset[Origin], second: frozenset[Origin]) -> bool:
        return any(self._may_be(ours, theirs) for ours in first for theirs in second)

    def is_private(self, origin: Origin) -> bool:
        """Whether the buffer can be reached only by the values that `derived` lists."""
        if not origin.is_allocated or not isinstance(origin.source, Value):
            return False
        return not self.loses_track_of(origin.source)

    def loses_track_of(self, value: Value) -> bool:
        """Whether one of its `escapes` does. What is found to be safe is not searched again."""
        region = value.block.region
        safe = self._followed.setdefault(region, set())
        found, seen = [value] * (value not in safe), {value}
        for reached in found:
            checkpoint()
            for use in reached.uses:
                if (escape := self._escape(use, value)) and escape.loses_track:
                    return True
                following = {it.value for it in self._outgoing(use) if it.value not in safe} - seen
                found += following
                seen |= following
        safe.update(found)
        return False

    def incoming(self, value: Value) -> list[Handover]:
        """The handovers that lead straight to the value."""
        if value.is_argument and value.block is not value.block.region.blocks[0]:
            jumps = [block.ops[-1] for block in dict.fromkeys(predecessors(value.block))]
            return [found for jump in jumps for found in self._of(jump).into.get(value, ())]
        return self._of(value.op).into.get(value, [])

    def uncast(self, value: Value) -> Value:
        """The earliest value that surely has the same elements at the same indices, by casts alone."""
        seen = set()
        while value not in seen and not value.is_argument and not value.op.regions:
            seen.add(value)
            incoming = self.incoming(value)
            if len(incoming) != 1 or incoming[0].relation != "same":
                break
            value = incoming[0].operand.value or value
        return value

    def derived(self, *values: Value) -> list[Value]:
        """The values, and all in their function that they may flow to."""
        found = [*dict.fromkeys(values)]
        seen = {*values}
        for reached in found:
            checkpoint()
            for handover in (handover for use in reached.uses for handover in self._outgoing(use)):
                if handover.value not in seen:
                    seen.add(handover.value)
                    found.append(handover.value)
        return found

    def sharing(self, value: Value) -> list[Value]:
        """The values of the function that have an origin in common with this one, itself included."""
        origins = self.origins(value)
        roots = [origin.source for origin in origins if isinstance(origin.source, Value)]
        if any(origin.kind == "global" for origin in origins):
            results = (result for op in unit_of(value.op).walk() for result in op.results)
            roots += [
                root for root in filter(is_memref, results) if not origins.isdisjoint(self.origins(root))
            ]
        return self.derived(value, *roots)

    def escapes(self, value: Value) -> list[Escape]:
        """How the value, or one derived from it, gets out of the region that defines it."""
        if value not in self._escapes:
            uses = (use for alias in self.derived(value) for use in alias.uses)
            self._escapes[value] = [escape for use in uses if (escape := self._escape(use, value))]
        return self._escapes[value]

    def _may_be(self, first: Origin, second: Origin) -> bool:
        if first == second:
            return True
        if "unknown" in (first.kind, second.kind):
            return not self.is_private(first) and not self.is_private(second)
        if first.is_allocated or second.is_allocated or first.kind == second.kind == "global":
            return False
        return not _is_unaliased(first) and not _is_unaliased(second)

    def _are_declared_distinct(self, first: Value, second: Value) -> bool:
        ours, theirs = self._declared_object(first), self._declared_object(second)
        return ours is not None and theirs is not None and ours is not theirs and ours.op is theirs.op

    def _declared_object(self, value: Value) -> Value | None:
        """The result that `value` is a view of, of an op that promises that its results do not overlap."""
        seen = set()
        while not value.op.has("DistinctObjectsTrait"):
            incoming = self.incoming(value)
            if value in seen or len(incoming) != 1 or incoming[0].operand.value is None:
                return None
            if value.is_argument or self.callee_of(value.op):
                return None
            seen.add(value)
            value = incoming[0].operand.value
        return value

    def _of(self, op: Operation) -> _Handovers:
        if op not in self._handovers:
            callee = self.callee_of(op)
            self._handovers[op] = _Handovers([*_through_call(op, callee)] if callee else handovers_of(op))
        return self._handovers[op]

    def _outgoing(self, use: Operand) -> list[Handover]:
        op = use.op
        return self._of(op.block.region.op if leaves_region(op) else op).out_of.get(use, [])

    def _gather(self, start: Value) -> frozenset[Origin]:
        found: set[Origin] = set()
        seen, pending = {start}, [start]
        while pending:
            value = pending.pop()
            if value in self._origins:
                found |= self._origins[value]
                continue
            given, own = self._sources(value)
            found.update(own)
            pending += [source for source in given if source not in seen]
            seen.update(given)
        return frozenset(found)

    def _sources(self, value: Value) -> tuple[list[Value], list[Origin]]:
        """The values that this one may be, and the origins that start with it."""
        operands = [handover.operand for handover in self.incoming(value)]
        given = [operand.value for operand in operands if operand.value]
        if len(given) < len(operands) or _has_unknown_predecessor(value):
            return given, [Origin("unknown", value)]
        if not value.is_argument and (callee := self.callee_of(value.op)):
            return given, _returned_by(callee, value)
        return given, [] if given else [origin_starting_at(value)]

    def _escape(self, use: Operand, root: Value) -> Escape | None:
        op = use.op
        if not runs_on_the_spot(op, root.block.region.op):
            return Escape("unknown", use)
        if leaves_region(op):
            region = op.block.region
            if region.op.has("FunctionOpInterface"):
                return Escape("returned", use)
            if not self._outgoing(use):
                return Escape("unknown", use)
            is_nested = root.block.region.contains(region.op)
            return None if is_nested else Escape("yielded", use)
        if callee := self.callee_of(op):
            return Escape("unknown", use) if use.index in callee.captured else None
        return None if self._outgoing(use) else escape_at_plain_op(use)


def _is_unaliased(origin: Origin) -> bool:
    source = origin.source
    return isinstance(source, Value) and "llvm.noalias" in argument_attributes(source.op, source.index)


def _has_unknown_predecessor(value: Value) -> bool:
    return value.is_argument and not all(b.ops[-1].interface(Branch) for b in predecessors(value.block))


def origin_starting_at(value: Value) -> Origin:
    op = value.op
    if is_parameter(value):
        return Origin("argument", value)
    if declaration := global_named_by(op):
        return Origin("global", declaration)
    for effect in known_effects(op) or ():
        if effect.kind == "allocate" and effect.target is value:
            return Origin("stack" if effect.resource == _STACK else "heap", value)
    return Origin("unknown", value)


def _through_call(call: Operation, callee: FunctionSummary) -> Iterator[Handover]:
    for result, origins in zip(call.results, callee.returned, strict=True):
        for kind, source in origins:
            if kind == "argument" and isinstance(source, Value):
                yield Handover(call.operands[source.index], result, "alias")


def _returned_by(callee: FunctionSummary, result: Value) -> list[Origin]:
    origins = [origin for origin in callee.returned[result.index] if origin.kind != "argument"]
    return [origin if origin.kind == "global" else Origin(origin.kind, result) for origin in origins]


def escape_at_plain_op(use: Operand) -> Escape | None:
    op = use.op
    effects = known_effects(op)
    if effects is None or op.parsed.successors or op.interface(RunsLater):
        return Escape("unknown", use)
    targets = [effect.target for effect in effects]
    if use not in targets:
        containers = [other.type for other in op.operands if isinstance(other.type, MemRefType)]
        if any(container.element == use.type for container in containers):
            return Escape("stored", use)
        writes = [effect for effect in effects if effect.kind == "write"]
        if (op.regions and not effects) or any(not is_memref(e.target) if e.target else True for e in writes):
            return Escape("unknown", use)
    element = use.type.element if isinstance(use.type, MemRefType) else None
    opaque = any(
        not isinstance(result.type, _PLAIN_DATA) and result.type != element and result not in targets
        for result in op.results
    )
    return Escape("converted", use) if opaque or op.interface(TakesAddress) else None
