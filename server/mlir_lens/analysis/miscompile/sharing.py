"""Which values really share a buffer once the pass has run."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.costs import operand_transfers
from mlir_lens.analysis.miscompile import boxes
from mlir_lens.analysis.miscompile.boxes import Box
from mlir_lens.analysis.miscompile.records import Behaviour, Origin
from mlir_lens.analysis.verify.well_formed import fits_signature
from mlir_lens.interfaces.buffers import handovers_of
from mlir_lens.interfaces.control_flow import RegionFlow
from mlir_lens.interfaces.functions import called_function, has_body, is_parameter, returns_of
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import SubsetExtraction
from mlir_lens.interfaces.unseen_accesses import LoadsGlobal
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.remembered import rests_on_all_of


class RealSharing:
    """Good until the tree changes."""

    def __init__(self, analysis: Bufferization, behaviour_of: Callable[[Operation], Behaviour]) -> None:
        self._analysis, self._facts, self._decisions = analysis, analysis.facts, analysis.decisions
        self.behaviour_of = behaviour_of
        self._unseen_origins: dict[Operation, list[Origin]] = {}
        self._handovers = Memo(self._find_handovers)
        self._carriers = Memo(self._find_carriers)
        self._captures = Memo(self._find_capture)
        self._corners = Memo(self._find_corner)

    def callee(self, op: Operation) -> Operation | None:
        """The function with a body that the op calls, if the pass bufferizes the call."""
        function = called_function(op) if op.has("CallOpInterface") and self._facts.model(op) else None
        if function is None or not has_body(function) or not fits_signature(op, function):
            return None
        rests_on_all_of(function)
        return function

    def keeps_buffer(self, use: Operand) -> bool:
        if use.op.has("CallOpInterface") or use.op.has("Terminator"):
            return not operand_transfers(self._analysis, use)
        return not self._decisions.gets_new_buffer(use)

    def receivers(self, use: Operand) -> list[Value]:
        """The arguments of its own regions that a loop hands this operand to."""
        return [value for value in self._handovers[use.op].get(use, ()) if value.is_argument]

    def links(self, use: Operand) -> list[Value]:
        """The values that get the operand's buffer if it keeps it."""
        op = use.op
        if function := self.callee(op):
            passed = self.behaviour_of(function).passed_through
            return [result for result in op.results if (use.index, result.index) in passed]
        found = [link.value for link in self._facts.access(use).links] if self._facts.model(op) else []
        if not found and op.has("Terminator"):
            return [it for it in op.block.region.op.results if it.is_tensor and use in self._linked(it)]
        return found

    def given(self, value: Value) -> list[Operand]:
        """The operands whose buffer the value gets if they keep it."""
        return [*self._linked(value), *(use for use in self._carried_into(value) if self._captures[use])]

    def derived(self, values: Iterable[Value]) -> list[Value]:
        """These values and all that get the buffer of one."""
        found = [*values]
        seen = set(found)
        for value in found:
            for use in self._facts.uses(value):
                linked = self.links(use)
                if use.op.has("Terminator") and not _is_within(found[0], use.op.block.region.op):
                    linked = [*linked, *self._carried_to(use)]
                if linked and self.keeps_buffer(use):
                    found += [other for other in linked if other not in seen]
                    seen.update(linked)
        return found

    def origins(self, start: Value, seen: set[Value] | None = None) -> Iterator[Origin]:
        """Where the value's buffer may come from, leaving out the ways through values already `seen`."""
        seen, pending = set() if seen is None else seen, [start]
        while pending:
            if (value := pending.pop()) in seen:
                continue
            seen.add(value)
            op = value.op
            offered = self.given(value)
            given = [value_of(use) for use in offered if self.keeps_buffer(use)]
            unseen = [origin for origin in self.unseen_origins(op) if value in origin.values]
            pending += given
            yield from unseen
            is_copy = len(given) < len(offered)
            if is_copy or not (given or unseen) or (value.is_argument and op.interface(RegionFlow)):
                loads = op.interface(LoadsGlobal) and self._facts.model(op)
                name = op.attributes["global"].text if loads else None
                yield Origin((value,), self._facts.read_only_reason(value), name)

    def unseen_origins(self, op: Operation) -> list[Origin]:
        """The buffers that a call or a loop hands out, about which MLIR knows too little."""
        if op not in self._unseen_origins:
            self._unseen_origins[op] = []
            function = self.callee(op)
            self._unseen_origins[op] = [*(self._of_call(op, function) if function else self._of_loop(op))]
        return self._unseen_origins[op]

    def may_share(self, first: Operand, second: Operand) -> bool:
        ours, theirs = value_of(first), value_of(second)
        is_common = not set(self.origins(ours)).isdisjoint(self.origins(theirs))
        return is_common and not self.are_apart(ours, None, theirs, None)

    def are_apart(self, first: Value, ours: Box | None, second: Value, theirs: Box | None) -> bool:
        """Whether two parts surely have no element in common. With no box, it is the whole value."""
        parts = []
        for value, box in ((first, ours), (second, theirs)):
            base, corner = self._corners[value]
            if (part := boxes.whole_box(value) if box is None else box) is None:
                return False
            parts.append((base, part if corner is None else boxes.shifted(part, corner)))
        return self._start_alike(parts[0][0], parts[1][0]) and not boxes.overlap(parts[0][1], parts[1][1])

    def _start_alike(self, first: Value, second: Value) -> bool:
        """Whether equal indices name the same element, if the two are in one buffer."""
        function = self.callee(first.op) if first.op is second.op else None
        if first is second or function is None:
            return first is second
        ends = [end.operands for end in returns_of(function)]
        return all(returned[first.index].value is returned[second.index].value for returned in ends)

    def _find_corner(self, value: Value) -> tuple[Value, Box | None]:
        """The earliest tensor that is known to hold the value, and where in it the value lies."""
        corner: Box | None = None
        while not value.is_argument and not value.op.has("CallOpInterface"):
            given = self.given(value)
            if len(given) != 1 or not self.keeps_buffer(use := given[0]):
                break
            if value.op.interface(SubsetExtraction):
                outer, whole = boxes.box_at(use), boxes.whole_box(value)
                if outer is None or whole is None or len(outer) != len(whole):
                    break
                corner = boxes.shifted(corner or whole, outer)
            elif use.type != value.type or not self._facts.access(use).writes:
                break
            value = value_of(use)
            if corner is None and value in self._corners:
                return self._corners[value]
        return value, corner

    def _linked(self, value: Value) -> list[Operand]:
        op = value.op
        if function := self.callee(op):
            passed = self.behaviour_of(function).passed_through
            return [use for use in op.operands if (use.index, value.index) in passed]
        return [link.operand for link in self._facts.sources(value)] if self._facts.model(op) else []

    def _find_handovers(self, op: Operation) -> dict[Operand, list[Value]]:
        handed: dict[Operand, list[Value]] = {}
        flow = op.interface(RegionFlow)
        for handover in handovers_of(op) if flow and flow.repeats(op) and self._facts.model(op) else ():
            if handover.operand.is_tensor:
                handed.setdefault(handover.operand, []).append(handover.value)
        return handed

    def _carried_to(self, use: Operand) -> list[Value]:
        """What a loop makes of an operand of its terminator."""
        return self._handovers[use.op.block.region.op].get(use, [])

    def _carried_into(self, value: Value) -> list[Operand]:
        return self._carriers[value.op].get(value, []) if value.op.regions else []

    def _find_carriers(self, loop: Operation) -> dict[Value, list[Operand]]:
        carriers: dict[Value, list[Operand]] = {}
        for use, values in self._handovers[loop].items():
            for value in values if use.op is not loop else ():
                carriers.setdefault(value, []).append(use)
        return carriers

    def _find_capture(self, yielded: Operand) -> bool:
        """Whether the terminator of a loop may pass on a buffer that the body took from outside."""
        loop, uses, seen = yielded.op.block.region.op, [yielded], {yielded}
        for use in uses:
            if use.value and self.keeps_buffer(use):
                if not _is_within(use.value, loop):
                    return True
                earlier = {*self._linked(use.value), *self._carried_into(use.value)} - seen
                uses += earlier
                seen |= earlier
        return False

    def _by_origin(self, uses: Iterable[Operand]) -> dict[Origin, list[Operand]]:
        found: dict[Origin, list[Operand]] = {}
        for use in uses:
            for origin in self.origins(value_of(use)) if use.is_tensor and self.keeps_buffer(use) else ():
                found.setdefault(origin, []).append(use)
        return found

    def _sharing_pairs(self, by_origin: dict[Origin, list[Operand]]) -> list[tuple[Operand, Operand]]:
        pairs = dict.fromkeys(pair for uses in by_origin.values() for pair in combinations(uses, 2))
        return [
            (first, second)
            for first, second in pairs
            if first.op is second.op and not self.are_apart(value_of(first), None, value_of(second), None)
        ]

    def _of_loop(self, loop: Operation) -> Iterator[Origin]:
        if not self._facts.options.allow_return_allocs_from_loops:
            # Then the pass makes sure that each carried value stays in its own buffer.
            return
        by_origin = self._by_origin(use for use in self._handovers[loop] if use.op is not loop)
        for origin, uses in by_origin.items():
            for use in uses if origin.read_only else ():
                unseen = f"{loop.name} passes on {use.name}, and {origin.values[0].name} {origin.read_only}"
                for value in self._carried_to(use):
                    yield origin._replace(values=(value,), unseen=unseen, copy=use)
        for first, second in self._sharing_pairs(by_origin):
            unseen = f"{loop.name} passes on {first.name} and {second.name} in one buffer"
            for pair in zip(self._carried_to(first), self._carried_to(second), strict=False):
                yield Origin(pair, unseen=unseen, copy=second)

    def _of_call(self, call: Operation, function: Operation) -> Iterator[Origin]:
        returned, results, name = self.behaviour_of(function), call.results, f"@{function.symbol}"
        for result in results:
            if origin := returned.read_only.get(result.index):
                unseen = f"{name} returns {origin.values[0].name}, which {origin.read_only}"
                yield origin._replace(values=(result,), unseen=unseen, copy=result)
        for first, second in returned.shared:
            if second < len(results):
                unseen = f"{name} returns {results[first].name} and {results[second].name} in one buffer"
                yield Origin((results[first], results[second]), unseen=unseen, copy=results[second])

    def results_of(self, function: Operation) -> Behaviour:
        """The part of its behaviour that is about its results."""
        by_origin = self._by_origin(use for end in returns_of(function) for use in end.operands)
        passed: set[tuple[int, int]] = set()
        read_only: dict[int, Origin] = {}
        for origin, uses in by_origin.items():
            if is_parameter(origin.values[0]):
                passed.update((origin.values[0].index, use.index) for use in uses)
            elif origin.read_only:
                read_only.update({use.index: origin for use in uses})
        shared = dict.fromkeys(
            (first.index, second.index) for first, second in self._sharing_pairs(by_origin)
        )
        return Behaviour(passed_through=frozenset(passed), shared=[*shared], read_only=read_only)


def _is_within(value: Value, op: Operation) -> bool:
    return (value.is_argument and value.op is op) or op.encloses(value.op)
