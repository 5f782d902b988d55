"""Effects inferred through regions and callees."""

from collections.abc import Iterator

from mlir_lens.analysis.memory.aliases import Aliases, target_value
from mlir_lens.analysis.memory.facts import Access, FunctionSummary, InferredEffects, Origin, Touch
from mlir_lens.interfaces.buffers import Prints, is_memref
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.functions import has_body, returns_of
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint


class Memory(Aliases):
    def own_accesses(self, op: Operation) -> Iterator[Access]:
        """What the op may do apart from its regions. A call does what its callee does."""
        if callee := self.callee_of(op):
            yield from self._of_call(op, callee)
        elif op.interface(Prints):
            yield Access(op, "print")
        elif (effects := known_effects(op)) is not None:
            yield from (self._access(op, effect.kind, target_value(effect)) for effect in effects)
        elif op.name and not _only_declares(op):
            yield from (self._access(op, "unknown", use.value) for use in op.operands if is_memref(use))
            yield Access(op, "unknown")

    def accesses(self, op: Operation) -> Iterator[Access]:
        """Those of the op and of all within it, in the order of the text."""
        for inner in op.walk():
            checkpoint()
            yield from self.own_accesses(inner)

    def frees(self, value: Value) -> Iterator[Access]:
        """By which its function may free the value, or one derived from it."""
        for alias in self.derived(value):
            for op in dict.fromkeys(use.op for use in alias.uses):
                yield from (it for it in self.own_accesses(op) if it.kind == "free" and it.value is alias)

    def may_touch(self, access: Access, value: Value) -> bool:
        """Whether the access may reach the value's buffer."""
        if access.value:
            return self.may_alias(access.value, value)
        origins = self.origins(value)
        if access.origins:
            return self.may_overlap(access.origins, origins)
        return access.kind not in ("print", "allocate") and not all(map(self.is_private, origins))

    def effects(self, op: Operation) -> InferredEffects:
        """The sum of `accesses(op)`. A function with no body may do anything."""
        buffers: dict[Origin, frozenset[Touch]] = {}
        at_large: set[Touch] = set()
        met: dict[Touch, set[Origin]] = {}
        allocated, unknown_ops = [], []
        for access in self.accesses(op):
            if access.kind == "allocate" and access.value:
                allocated.append(access.value)
            elif not access.origins and not access.value:
                at_large.add(access.kind)
                if access.kind == "unknown":
                    unknown_ops.append(access.op)
            seen = met.setdefault(access.kind, set())
            new = access.origins - seen
            seen |= new
            for origin in new:
                if not (origin.is_allocated and origin.starts_in(op)):
                    buffers[origin] = buffers.get(origin, frozenset()) | {access.kind}
        return InferredEffects(buffers, frozenset(at_large), allocated, unknown_ops)

    def summarise(self, function: Operation, result_count: int) -> FunctionSummary:
        returned: list[frozenset[Origin]] = [frozenset()] * result_count
        for use in (use for end in returns_of(function) for use in end.operands[:result_count]):
            if use.value and is_memref(use):
                returned[use.index] |= self.origins(use.value)
        captured = [
            argument.index
            for argument in function.regions[0].arguments
            if not is_memref(argument) or self.loses_track_of(argument)
        ]

        def seen_from_outside(origin: Origin) -> Origin:
            """A buffer is new to the caller only if one result is the sole way to it."""
            is_new = self.is_private(origin) and sum(origin in origins for origins in returned) == 1
            keeps = not origin.is_allocated or (is_new and origin.kind == "heap")
            return origin if keeps else Origin("unknown", origin.source)

        visible = [frozenset(map(seen_from_outside, origins)) for origins in returned]
        return FunctionSummary(self.effects(function), visible, frozenset(captured))

    def _access(self, op: Operation, kind: Touch, value: Value | None) -> Access:
        return Access(op, kind, self.origins(value), value) if value else Access(op, kind)

    def _of_call(self, call: Operation, callee: FunctionSummary) -> Iterator[Access]:
        at_large = set(callee.effects.at_large)
        for origin, kinds in callee.effects.buffers.items():
            if origin.kind == "global":
                yield from (Access(call, kind, frozenset({origin})) for kind in sorted(kinds))
            elif origin.kind == "argument" and isinstance(origin.source, Value):
                passed = call.operands[origin.source.index].value
                yield from (self._access(call, kind, passed) for kind in sorted(kinds))
            else:
                at_large |= kinds
        for result, origins in zip(call.results, callee.returned, strict=True):
            if any(origin.kind == "heap" for origin in origins):
                yield Access(call, "allocate", frozenset({Origin("heap", result)}), result)
        yield from (Access(call, kind) for kind in sorted(at_large))


def _only_declares(op: Operation) -> bool:
    if op.has("FunctionOpInterface"):
        return has_body(op)
    return op.has("Symbol") or op.has("SymbolTable")
