"""Memory errors that are certain: whenever the op runs, it is wrong, whichever path led there."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import Aliases, leaves_region
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.interfaces.buffers import OnlyHints, global_named_by, is_constant_global, is_memref
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.effects import EffectKind, known_effects
from mlir_lens.ir.dominance import block_dominates, is_reachable, predecessors, reverse_postorder
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.types import ShapedType
from mlir_lens.pausing import checkpoint

_DEEPEST = 100
_IN_ORDER: Sequence[EffectKind] = ("read", "write", "free")

# What every call of a function does: the op in it that has this effect on the argument of this number.
SureEffects = Mapping[tuple[int, EffectKind], Operation]
# What has happened on every path so far. Reads and writes are kept only for arguments.
_Done = dict[tuple[Origin, EffectKind], Operand]
_History = ChainMap[tuple[Origin, EffectKind], Operand]


class MemoryFault(NamedTuple):
    code: str
    use: Operand
    message: str
    related: Sequence[tuple[Operation | Value, str]]


class _Act(NamedTuple):
    """`inside` is the op that does it, where `use` is the operand of a call."""

    kind: EffectKind
    use: Operand
    value: Value
    inside: Operation | None = None


class FunctionCheck:
    """Exhaust `run()`, which yields wherever it may pause, and then read `faults` and `sure_effects`."""

    def __init__(self, function: Operation, callees: Mapping[Operation, SureEffects]) -> None:
        self.faults: list[MemoryFault] = []
        self.sure_effects: SureEffects = {}
        self._function = function
        self._callees = callees
        # Blind to callees, so that the faults depend on nothing of them but `callees`.
        self._aliases = Aliases(lambda _: None)
        # Reads and writes matter only on what may be an argument, a constant or a freed buffer.
        self._watched: set[Value] = set()

    def run(self) -> None:
        for argument in filter(is_memref, self._function.regions[0].arguments):
            self._watch(argument)
        done = self._region(self._function.regions[0], ChainMap())
        self.sure_effects = {
            (origin.source.index, kind): use.op
            for (origin, kind), use in done.items()
            if origin.kind == "argument" and isinstance(origin.source, Value)
        }

    def _region(self, region: Region, before: _History) -> _Done:
        """What has surely happened in the region once it is left."""
        if not region.blocks or len(before.maps) > _DEEPEST:
            return {}
        after: dict[Block, _Done] = {}
        for block in reverse_postorder(region.blocks[0]):
            done = _common([after.get(entry, {}) for entry in _ways_into(block)]) if after else {}
            history = before.new_child(done)
            for op in block.ops:
                checkpoint()
                self._check(op, history)
                if op.regions:
                    done.update(self._regions_of(op, history))
            after[block] = done
        return _common([done for block, done in after.items() if not block.successors])

    def _regions_of(self, op: Operation, before: _History) -> _Done:
        if not op.shape.understood or op.shape.definition is None or op.has("IsolatedFromAbove"):
            return {}
        flow = op.interface(RegionFlow)
        runs = _runs(op, flow) if flow else None
        if runs == 0 or op.has("HasOnlyGraphRegion"):
            return {}
        outcomes = []
        for region in op.regions:
            outcomes.append(self._region(region, before))
        if flow and flow.branches:
            return _common(outcomes) if len(outcomes) > 1 else {}
        if runs is None:
            return {}
        for (origin, kind), use in outcomes[0].items() if runs > 1 else ():
            if kind == "free" and isinstance(origin.source, Value) and not origin.starts_in(op):
                message = f"{use.name} is freed in each of the loop's {runs} iterations"
                self.faults.append(MemoryFault("double-free", use, message, [_where_from(origin)]))
        return outcomes[0]

    def _check(self, op: Operation, history: _History) -> None:
        if not op.operands:
            if (declaration := global_named_by(op)) and is_constant_global(declaration):
                self._watch(op.results[0])
        elif leaves_region(op):
            if op.parent is self._function:
                self._check_return(op)
        elif op in self._callees or _frees(op) or any(use.value in self._watched for use in op.operands):
            self._check_acts(op, history)

    def _watch(self, value: Value) -> None:
        if value not in self._watched:
            self._watched.update(self._aliases.derived(value))

    def _check_acts(self, op: Operation, history: _History) -> None:
        reported = set()
        acts = [*self._acts(op)]
        for act in acts:
            if act.use not in reported and (fault := self._fault(act, history)):
                reported.add(act.use)
                callee = [(act.inside, "the callee does it here")] if act.inside else []
                self.faults.append(fault._replace(related=[*fault.related, *callee]))
        for kind, use, value, _ in acts:
            origin = self._aliases.sole_origin(value)
            is_sound_free = kind == "free" and use not in reported
            if origin and (is_sound_free or origin.kind == "argument") and (origin, kind) not in history:
                history[origin, kind] = use
                if isinstance(origin.source, Value):
                    self._watch(origin.source)

    def _acts(self, op: Operation) -> Iterator[_Act]:
        if op in self._callees:
            sure = self._callees[op]
            for kind in _IN_ORDER:
                for use in op.operands:
                    if use.value and (inside := sure.get((use.index, kind))):
                        yield _Act(kind, use, use.value, inside)
            return
        effects = () if op.interface(OnlyHints) else known_effects(op) or ()
        # An op that gives a token does its work at some later time.
        is_deferred = any(not is_memref(result) for result in op.results)
        for kind, target, *_ in effects:
            if isinstance(target, Operand) and target.value and isinstance(target.type, ShapedType):
                happens = not is_deferred if kind == "free" else target.type.element_count != 0
                if happens and is_memref(target):
                    yield _Act(kind, target, target.value)

    def _fault(self, act: _Act, history: _History) -> MemoryFault | None:
        use, origin = act.use, self._aliases.sole_origin(act.value)
        if origin and (free := history.get((origin, "free"))):
            alias = "" if free.value is act.value else f" through {free.name}"
            related = [(free.op, f"{free.name} is freed here"), _where_from(origin)]
            if act.kind == "free":
                return MemoryFault("double-free", use, f"{use.name} was already freed{alias}", related)
            verb = "read" if act.kind == "read" else "written"
            return MemoryFault(
                "use-after-free", use, f"{use.name} is {verb} after it was freed{alias}", related
            )
        if act.kind == "free":
            return self._wrong_free(use, act.value)
        origins = self._aliases.origins(act.value)
        if act.kind == "write" and origins and all(map(_is_constant, origins)):
            names = " or ".join(sorted(origin.name for origin in origins))
            message = f"{use.name} is written, but it is the constant global {names}"
            return MemoryFault("write-to-constant", use, message, _sources(origins))
        return None

    def _wrong_free(self, use: Operand, value: Value) -> MemoryFault | None:
        origins = self._aliases.origins(value)
        kinds = {origin.kind for origin in origins}
        if kinds == {"stack"}:
            message = f"{use.name} is freed, but it is on the stack"
            return MemoryFault("free-of-alloca", use, message, _sources(origins))
        if kinds == {"global"}:
            return MemoryFault(
                "free-of-global", use, f"{use.name} is freed, but it is a global", _sources(origins)
            )
        made = self._aliases.uncast(value)
        incoming = self._aliases.incoming(made)
        if len(incoming) == 1 and incoming[0].relation == "view":
            message = f"{use.name} is freed, but it is only a view of {incoming[0].operand.name}"
            return MemoryFault("free-of-view", use, message, [(made, "the view is made here")])
        return None

    def _check_return(self, end: Operation) -> None:
        for use in filter(is_memref, end.operands):
            origins = self._aliases.origins(use.value) if use.value else frozenset()
            if {origin.kind for origin in origins} == {"stack"}:
                message = f"{use.name} is returned, but it is on the stack and ends with this function"
                self.faults.append(MemoryFault("return-of-alloca", use, message, _sources(origins)))


def _frees(op: Operation) -> bool:
    kept = op.shape.derived
    if _frees not in kept:
        kept[_frees] = any(effect.kind == "free" for effect in known_effects(op) or ())
    return bool(kept[_frees])


def _runs(op: Operation, flow: RegionFlow) -> int | None:
    """How often the op's first region runs, if that is known."""
    try:
        count = flow.trip_count(op)
        return count if count is not None or flow.repeats(op) else 1
    except LookupError:
        return None


def _ways_into(block: Block) -> list[Block]:
    """A jump back from a block that this one dominates can only add to what has happened, and is left out."""
    return [
        other for other in predecessors(block) if is_reachable(other) and not block_dominates(block, other)
    ]


def _is_constant(origin: Origin) -> bool:
    return isinstance(origin.source, Operation) and is_constant_global(origin.source)


def _common(outcomes: Sequence[_Done]) -> _Done:
    first, *others = outcomes or [{}]
    return {key: use for key, use in first.items() if all(key in other for other in others)}


def _where_from(origin: Origin) -> tuple[Operation | Value, str]:
    verb = "allocated" if origin.is_allocated else "declared" if origin.kind == "global" else "defined"
    return origin.source, f"{origin.name} is {verb} here"


def _sources(origins: frozenset[Origin]) -> list[tuple[Operation | Value, str]]:
    return sorted(map(_where_from, origins), key=lambda related: related[1])
