"""Checks MLIR's decisions against what the ops really do.

Only a few kinds of op are misjudged. The search starts from those, and looks at the buffers that they touch.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, takewhile

from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.miscompile.accesses import real_buffers
from mlir_lens.analysis.miscompile.order import (
    RealConflicts,
    RealOrdering,
    leads_to,
    may_run_after,
    misjudged_order,
    runs_again,
)
from mlir_lens.analysis.miscompile.records import Miscompile, Origin
from mlir_lens.analysis.miscompile.suspects import suspects_at
from mlir_lens.analysis.one_shot.conflicts import Conflict
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.one_shot.windows import Windows
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.unseen_accesses import LoadsGlobal, StoresGlobal
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.remembered import per_function
from mlir_lens.pausing import checkpoint


def miscompiles_in(analysis: Bufferization, unit: Operation) -> list[Miscompile]:
    """All of them in a function, or in another op that stands directly in a module."""
    return _miscompiles_in(unit, analysis)


@per_function
def _miscompiles_in(unit: Operation, analysis: Bufferization) -> list[Miscompile]:
    suspects: dict[Operation, None] = {}
    for op in analysis.survey(unit, suspects_at):
        if op not in suspects:
            is_misordered = any(misjudged_order(region, analysis.facts) for region in op.regions)
            # What a loop does with its operands depends on the ops in it.
            around = takewhile(lambda outer: outer is not unit and outer not in suspects, op.ancestors())
            suspects.update(dict.fromkeys([*around][::-1] if op is not unit else ()))
            suspects.update(dict.fromkeys(op.walk() if is_misordered else [op]))
    return _Search(analysis).among(suspects) if suspects else []


class _Search:
    def __init__(self, analysis: Bufferization) -> None:
        self._analysis, self._facts, self._decisions = analysis, analysis.facts, analysis.decisions
        self._real = real_buffers(analysis)
        self._ordering = RealOrdering(self._facts)
        self._rules = RealConflicts(self._facts, self._ordering)
        self._disorder: Memo[Region, str | None] = Memo(self._find_disorder)
        self._stores = Memo(self._find_stores)
        self._traced: set[Value] = set()
        self._checked: set[Origin] = set()

    def among(self, ops: Iterable[Operation]) -> list[Miscompile]:
        found: dict[Operand | Value, Miscompile] = {}
        for op in ops:
            checkpoint()
            if has_tensor_semantics(op) and self._facts.model(op):
                # Where the pass stops, it never gets as far as to miscompile anything.
                with suppress(Refusal, InvalidIR):
                    for miscompile in self._starting_at(op):
                        copy = self._remedy(miscompile)
                        found.setdefault(copy, miscompile._replace(copy=copy))
        return [*found.values()]

    def _remedy(self, found: Miscompile) -> Operand | Value:
        """What to copy, where that which the finding names has been copied in vain."""
        copy = found.copy
        if isinstance(copy, Value) and all(use.role == "copy" for use in copy.uses):
            copy = found.at
        # An operand that is a copy of its own is out of place for what becomes of its result.
        source = copy.value if isinstance(copy, Operand) else None
        if isinstance(copy, Operand) and source and source.op.segment("copy") and len(source.uses) == 1:
            return next(iter(self._real.links(copy)), copy)
        return copy

    def _find_disorder(self, region: Region) -> str | None:
        op = region.op
        return None if op.is_root else misjudged_order(region, self._facts) or self._disorder[op.block.region]

    def _starting_at(self, op: Operation) -> Iterator[Miscompile]:
        real, facts = self._real, self._facts
        facts.checked_model(op)
        tensors = [use for use in op.operands if use.is_tensor]
        is_call, doubted = real.callee(op) is not None, []
        for use in tensors:
            access = facts.access(use)
            if cause := real.unseen_read(use):
                yield from self._lost_contents(use, cause)
            is_misordered = access.writes and self._disorder[op.block.region]
            is_unseen = is_call and (
                real.writes(use) > access.writes or len(real.links(use)) > len(access.links)
            )
            if cause or is_misordered or is_unseen:
                doubted.append(use.value)
        if op.interface(LoadsGlobal):
            doubted += op.results
        elif is_call or op.interface(RegionFlow):
            doubted += [value for value in [*op.results, *op.arguments] if self._unseen_link(value)]
            for origin in real.unseen_origins(op):
                yield from self._check(origin)
            yield from self._written_twice(op, tensors)
        for value in filter(None, doubted):
            for origin in [*real.origins(value, self._traced)]:
                yield from self._check(origin)

    def _unseen_link(self, value: Value) -> Operand | None:
        """An operand whose buffer the value may get without MLIR's knowing."""
        for use in self._real.given(value) if value.is_tensor else ():
            if all(link.value is not value for link in self._facts.access(use).links):
                return use
        return None

    def _lost_contents(self, read: Operand, cause: str) -> Iterator[Miscompile]:
        pending, seen = [read], {read}
        while pending:
            use = pending.pop()
            if use.value is None or not self._facts.definitions(use.value):
                continue
            if self._decisions.gets_new_buffer(use) and not self._decisions.copies(use):
                message = f"{use.name} gets a new buffer that is left uninitialized, since {cause}"
                related = [(use, "the new buffer is made here")] if use is not read else []
                yield Miscompile("lost-contents", read, message, read, related)
                return
            if not self._facts.defines_contents(use.value):
                earlier = [link.operand for link in self._facts.sources(use.value)]
                pending += [other for other in earlier if other not in seen]
                seen.update(earlier)

    def _written_twice(self, op: Operation, tensors: list[Operand]) -> Iterator[Miscompile]:
        """MLIR lets operands share a buffer if the op reads neither, though its body may use both."""
        real = self._real
        unread = [use for use in tensors if not self._facts.needs_contents(use)]
        written = [use for use in unread if real.writes(use)] if len(unread) > 1 else []
        for first, second in combinations(written, 2):
            if real.may_share(first, second):
                inside = [
                    it for use in (first, second) for it in [real.parameter(use), *real.receivers(use)] if it
                ]
                for conflict in self._conflicts(inside, real.derived(inside)):
                    cause = f"{op.name} is given one buffer for {first.name} and for {second.name}"
                    yield _overwritten(conflict, cause, second)._replace(at=second)

    def _check(self, origin: Origin) -> Iterator[Miscompile]:
        if origin in self._checked:
            return
        self._checked.add(origin)
        values = self._real.derived(origin.values)
        if origin.global_name:
            yield from self._global_overwritten(origin, values)
        if origin.read_only:
            for write in self._first_writes([*filter(self._decisions.in_place, self._writes(values))]):
                unseen, copy = self._unseen_sharing(origin, write)
                message = f"{write.op.name} writes into a buffer that must not change, since {unseen}"
                if not origin.unseen:
                    message += f", and {origin.values[0].name} {origin.read_only}"
                if not self._facts.access(write).pinned or copy is not write:
                    yield Miscompile(
                        "read-only-written", write, message, copy, [(origin.values[0], "the buffer")]
                    )
            return
        conflicts = {conflict.write: conflict for conflict in self._conflicts(origin.values, values)}
        for write in self._first_writes([*conflicts]):
            conflict = conflicts[write]
            read = conflict.read
            if cause := self._real.unseen_read(read):
                yield _overwritten(conflict, cause, read if self._follows_directly(conflict) else write)
            elif self._known_to_share(read, write) and self._facts.access(write).writes:
                if cause := self._disorder[write.op.block.region] or self._disorder[read.op.block.region]:
                    yield _overwritten(conflict, cause, write)
            else:
                yield _overwritten(conflict, *self._unseen_sharing(origin, write, read))

    def _follows_directly(self, conflict: Conflict) -> bool:
        """Whether MLIR would have found the conflict had it seen the read."""
        return (
            self._known_to_share(conflict.read, conflict.write)
            and not self._disorder[conflict.write.op.block.region]
        )

    def _known_to_share(self, first: Operand, second: Operand) -> bool:
        assert first.value and second.value
        return self._decisions.aliases(first.value)[0] is self._decisions.aliases(second.value)[0]

    def _unseen_sharing(self, origin: Origin, *uses: Operand) -> tuple[str, Operand | Value]:
        """Why MLIR does not know that the first use writes the origin's buffer, and what to copy."""
        if origin.unseen and origin.copy:
            return origin.unseen, origin.copy
        values = [use.value for use in uses if use.value]
        seen = set(values)
        for value in values:
            if use := self._unseen_link(value):
                cause = f"the analysis does not see that {value.op.name} passes {use.name} on as {value.name}"
                return cause, use if value.is_argument else value
            earlier = {use.value for use in self._real.given(value) if use.value} - seen
            values += earlier
            seen |= earlier
        return f"the analysis does not see that {uses[0].op.name} writes {uses[0].name}", uses[0]

    def _writes(self, values: list[Value]) -> list[Operand]:
        return [use for value in values for use in self._facts.uses(value) if self._real.writes(use)]

    def _reads(self, values: list[Value]) -> list[Operand]:
        return [use for value in values for use in self._facts.uses(value) if self._real.reads(use)]

    def _first_writes(self, writes: list[Operand]) -> Iterator[Operand]:
        """Leaves out the writes that only go on with the result of an earlier one."""
        later: set[Value] = set()
        for write in sorted(writes, key=lambda use: self._ordering.end(use.op)):
            if write.value not in later:
                later.update(self._real.derived(self._real.links(write)))
                yield write

    def _conflicts(self, starts: Sequence[Value], values: list[Value]) -> Iterator[Conflict]:
        writes = self._writes(values)
        reads = self._reads(values) if writes else []
        # A value that starts the buffer may be a copy, and then has the definitions of its source.
        copied = (found for value in starts for found in self._facts.definitions(value))
        self._rules.in_buffer = {*values, *copied}
        windows = Windows(reads, writes, self._facts, self._ordering, self._rules)
        every_read, covered = 0, 0
        for bit, cover in map(windows.masks, reads):
            every_read, covered = every_read | bit, covered | cover
        for number in range(len(writes)):
            candidates = every_read
            while covered >> number & 1 and (conflict := windows.first_conflict(candidates, 1 << number)):
                if not self._real.misses(conflict.write, conflict.read):
                    yield conflict
                    break
                candidates &= ~windows.masks(conflict.read)[0]

    def _find_stores(self, unit: Operation) -> dict[str, list[Operation]]:
        stores: dict[str, list[Operation]] = {}
        for op in unit.walk():
            for name in self._real.stored_globals(op):
                stores.setdefault(name, []).append(op)
        return stores

    def _global_overwritten(self, origin: Origin, values: list[Value]) -> Iterator[Miscompile]:
        loaded, name = origin.values[0], origin.global_name or ""
        if found := self._store_before_read(loaded, values, name, set()):
            store, read = found
            message = (
                f"{read.op.name} sees the new contents of {name}, since {loaded.name} stays in the buffer "
                f"of that global, which {store.name} overwrites"
            )
            related = ((store, "the global is overwritten here"), (loaded, "it is loaded here"))
            yield Miscompile("global-overwritten", read, message, origin.copy or loaded, related)

    def _store_before_read(
        self, loaded: Value, values: list[Value], name: str, entered: set[Value]
    ) -> tuple[Operation, Operand] | None:
        stores = self._stores[unit_of(loaded.op)].get(name, [])
        first = bisect_left(stores, self._ordering.start(loaded.op), key=self._ordering.start)
        for read in self._reads(values) if stores else ():
            around = self._ordering.around(read.op.block.region)
            last = bisect_right(stores, self._ordering.end(read.op), key=self._ordering.start)
            for store in stores[0 if around.fork else first : None if around.fork or around.loops else last]:
                is_call = store is read.op
                if self._is_read_late(read, name, entered) if is_call else _spoils(store, read, loaded):
                    return store, read
        return None

    def _is_read_late(self, passed: Operand, name: str, entered: set[Value]) -> bool:
        """Whether a callee reads its argument after it has stored to the global."""
        parameter = self._real.parameter(passed)
        if parameter is None or parameter in entered:
            return False
        entered.add(parameter)
        return self._store_before_read(parameter, self._real.derived([parameter]), name, entered) is not None


def _spoils(store: Operation, read: Operand, loaded: Value) -> bool:
    changes_nothing = store.interface(StoresGlobal) and store.operands[0].value is loaded
    if changes_nothing or not may_run_after(loaded, store):
        return False
    return leads_to(store, read.op, loaded) or runs_again(store, read.op, loaded)


def _overwritten(conflict: Conflict, cause: str, copy: Operand | Value) -> Miscompile:
    write, read = conflict.write, conflict.read
    when = " in a later iteration" if conflict.across_iterations else ""
    message = f"{write.op.name} overwrites {read.name}, which {read.op.name} still needs{when}, since {cause}"
    return Miscompile("overwritten", write, message, copy, [(read, "the old contents are needed here")])
