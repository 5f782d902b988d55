"""How buffers flow through a function, and where each value is last used.

A memref is either an *alias* of other values, as a view is, or a *root*: an allocation, a result or block
argument through which ownership may pass, or something from outside.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mlir_lens.analysis.memory.aliases import (
    escape_at_plain_op,
    finishes_regions,
    leaves_region,
    stays_a_number,
    users_of_address,
)
from mlir_lens.interfaces.buffers import HandsOver, TakesAddress, exits_of, handovers_of, is_memref
from mlir_lens.interfaces.control_flow import Branch, RegionFlow, incoming
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.interfaces.execution import Counts, RepeatsWhile
from mlir_lens.ir.dominance import predecessors
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.passes.dealloc.flags import Verdict
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.declined import described


class Result(NamedTuple):
    """What a function's result may be. Unless it is `owned`, it is in one of the others.

    `globals` has results of ops that name them. `doubt` says why it may be in none of these.
    """

    owned: Verdict = None
    arguments: frozenset[int] = frozenset()
    results: frozenset[int] = frozenset()
    globals: frozenset[Value] = frozenset()
    doubt: str = ""
    may_be_view: bool = False


class Contract(NamedTuple):
    """What a call does. It may keep the arguments in `lost`, and hands those `lent` to unknown code."""

    results: Sequence[Result]
    lost: Mapping[int, str] = {}
    freed: frozenset[int] = frozenset()
    lent: frozenset[int] = frozenset()
    calls_unknown_code: bool = False


def is_choice(op: Operation) -> bool:
    """Whether it runs at most one region once, and its results are what that yields."""
    flow = op.interface(RegionFlow)
    return flow is not None and _takes_flags(op) and not flow.repeats(op)


def is_loop(op: Operation) -> bool:
    return _takes_flags(op) and bool(op.interface(Counts) or op.interface(RepeatsWhile))


def _takes_flags(op: Operation) -> bool:
    """A project's own op may not allow further results."""
    return op.interface(HandsOver) is not None and op.name.partition(".")[0] in ("scf", "affine", "memref")


def memrefs(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if is_memref(value)]


class Flow:
    """`last` has, by value and block, twice the place of the last op that uses it or an alias of it,
    plus 1 if that op does so in a region. `givers` has the values that one may get its buffer from.
    """

    def __init__(self, function: Operation, contract_of: Callable[[Operation], Contract]) -> None:
        self.function = function
        self.contract_of = contract_of
        self.values: list[Value] = []
        self.givers: dict[Value, list[Value]] = {}
        self.aliased: dict[Value, list[Value]] = {}
        self.last: dict[Value, dict[Block, int]] = {}
        self.places: dict[Operation, int] = {}
        self.last_unknown_call: dict[Block, int] = {}
        self.allocating: set[Operation] = set()
        self.views: list[Value] = []
        self.lost: dict[Value, str] = {}
        self.lent: dict[Value, str] = {}
        self.frees: list[Operand] = []
        self._sure_roots: dict[Value, Value] = {}
        self._live_in: dict[Value, set[Block]] = {}
        for op in function.walk():
            checkpoint()
            self._visit(op)
        for value in self.values:
            checkpoint()
            self._find_aliased(value)
            for use in value.uses:
                self._classify(use, value)
        self.spread(self.lost)
        self.spread(self.lent)

    def _visit(self, op: Operation) -> None:
        for region in op.regions:
            for block in region.blocks:
                self.places.update((inner, 2 * at) for at, inner in enumerate(block.ops))
                for argument in memrefs(block.arguments):
                    self.values.append(argument)
                    self.givers[argument] = [use.value for use in incoming(argument) if use.value]
        results = memrefs(op.results)
        self.values += results
        self.givers.update((result, []) for result in results)
        if op.has("CallOpInterface"):
            self._visit_call(op, results)
        elif results or (op.regions and op.operands):
            for use, value, relation in handovers_of(op):
                if use.value and value in self.givers:
                    self.givers[value].append(use.value)
                    self.views += [value] * (relation != "same")
            if any(effect.kind == "allocate" for effect in known_effects(op) or ()):
                self._note_allocation(op)

    def _visit_call(self, call: Operation, results: Sequence[Value]) -> None:
        contract = self.contract_of(call)
        self._note_allocation(call)
        for result in results:
            given = contract.results[result.index]
            self.givers[result] += [
                use.value for use in call.operands if use.index in given.arguments and use.value
            ]
            self.givers[result] += [call.results[other] for other in given.results]
            self.views += [result] * given.may_be_view
        for op in (call, *call.ancestors()) if contract.calls_unknown_code else ():
            if op is self.function:
                break
            self.last_unknown_call[op.block] = self.places[op] + 1

    def _note_allocation(self, op: Operation) -> None:
        for outer in op.ancestors():
            if outer in self.allocating:
                break
            self.allocating.add(outer)

    def _find_aliased(self, value: Value) -> None:
        op = value.op
        if op.has("CallOpInterface"):
            return
        if not op.regions:
            sources = self.givers[value]
        else:
            sources = [source] if (source := self._passed_through(value)) else []
        if sources:
            self.aliased[value] = sources

    def _passed_through(self, value: Value) -> Value | None:
        """The value from outside that an op with regions surely hands on as this one."""
        op = value.op
        if value.is_argument and value.block is not value.block.region.blocks[0]:
            return None
        if op.interface(Counts) and is_loop(op):
            body = op.regions[0]
            at = value.index - len(body.arguments if value.is_argument else op.results)
            yielded = exits_of(body)[0].operands[at].value
            is_kept = yielded is not None and self.sure_root(yielded, op) is body.arguments[at]
            return op.operands[at].value if is_kept else None
        roots = {self.sure_root(it, op) for it in self.givers[value]} if is_choice(op) else set()
        root = roots.pop() if len(roots) == 1 else None
        return root if root and not op.encloses(root.op) and root.op is not op else None

    def sure_root(self, value: Value, within: Operation | None = None) -> Value:
        """The earliest value that surely is in the same buffer. It stops at the edge of `within`."""
        while within is None or within.encloses(value.op):
            op, givers = value.op, self.givers.get(value, ())
            if op.has("CallOpInterface"):
                break
            if op.regions:
                if value not in self._sure_roots:
                    self._sure_roots[value] = value
                    self._sure_roots[value] = self._passed_through(value) or value
                givers = [self._sure_roots[value]]
            if len(givers) != 1 or givers[0] is value:
                break
            value = givers[0]
        return value

    def roots(self, value: Value) -> list[Value]:
        found, seen = [value], {value}
        for reached in found:
            found += [source for source in dict.fromkeys(self.aliased.get(reached, ())) if source not in seen]
            seen.update(self.aliased.get(reached, ()))
        return [reached for reached in found if reached not in self.aliased]

    def _classify(self, use: Operand, value: Value) -> None:
        op = use.op
        if reason := self._out_of_reach(op, value):
            self.lost.setdefault(value, reason)
        elif op.has("CallOpInterface"):
            contract = self.contract_of(op)
            if use.index in contract.lost:
                self.lost.setdefault(value, contract.lost[use.index])
            if use.index in contract.lent:
                self.lent.setdefault(value, f"it is passed to unknown code by {described(op)}")
            self.frees += [use] * (use.index in contract.freed)
        elif op.has("Terminator") or op.parsed.successors:
            if not self._hands_on(op):
                self.lost.setdefault(value, f"{described(op)} passes it on in a way that is not known")
        elif not is_loop(op):
            if any(it.kind == "free" and it.target is use for it in known_effects(op) or ()):
                self.frees.append(use)
            if reason := self._loses(use):
                self.lost.setdefault(value, reason)

    def _out_of_reach(self, op: Operation, value: Value) -> str:
        while op.block.region is not value.block.region and op is not self.function:
            op = op.block.region.op
            if not finishes_regions(op) or op.has("Terminator"):
                return f"it is used inside {described(op)}, which may run later"
        return ""

    def _hands_on(self, end: Operation) -> bool:
        parent = end.block.region.op
        if not leaves_region(end):
            return end.interface(Branch) is not None
        return end.has("ReturnLike") if parent is self.function else is_choice(parent) or is_loop(parent)

    def _loses(self, use: Operand) -> str:
        op = use.op
        if any(handover.operand is use for handover in handovers_of(op)):
            return ""
        if op.interface(TakesAddress) and stays_a_number(op.results[0]):
            return ""
        escape = escape_at_plain_op(use)
        if escape is None or _is_only_looked_at(op):
            return ""
        if escape.kind == "stored":
            return f"{described(op)} stores it in memory"
        if escape.kind == "converted":
            return f"{described(op)} turns it into something that may outlive it"
        return f"what {described(op)} does with it is not known"

    def spread(self, marks: dict[Value, str]) -> None:
        """To all that the marked values may get their buffers from."""
        pending = [*marks]
        for value in pending:
            for giver in self.givers.get(value, ()):
                if giver not in marks:
                    marks[giver] = marks[value]
                    pending.append(giver)

    def takers(self) -> dict[Value, list[Value]]:
        found: dict[Value, list[Value]] = {}
        for value, givers in self.givers.items():
            for giver in givers:
                found.setdefault(giver, []).append(value)
        return found

    def possible_views(self) -> set[Value]:
        """The values that may be other than a whole buffer or a cast of one."""
        takers, found = self.takers(), {*self.views}
        pending = [*found]
        for value in pending:
            pending += (new := [taker for taker in takers.get(value, ()) if taker not in found])
            found.update(new)
        return found

    def find_last_uses(self, ignored: Callable[[Operation], bool]) -> None:
        self.last = {value: {} for value in self.values}
        for value in self.values:
            checkpoint()
            for op in _users(value):
                if not ignored(op):
                    self._note_use(value, op, 0)
        for value in self._aliases_first():
            checkpoint()
            for source in self.aliased.get(value, ()):
                if source in self.last:
                    ours = self.last[source]
                    ours.update(
                        (block, at) for block, at in self.last[value].items() if at > ours.get(block, -1)
                    )
                    if value.is_argument:
                        self._note_use(source, value.op, 1)

    def _aliases_first(self) -> Iterator[Value]:
        """Each value after all that are aliases of it, whatever the order of the blocks in the text."""
        waiting = dict.fromkeys(self.values, 0)
        for source in (
            source for sources in self.aliased.values() for source in sources if source in waiting
        ):
            waiting[source] += 1
        ready = [value for value, count in waiting.items() if not count]
        for value in ready:
            yield value
            for source in filter(waiting.__contains__, self.aliased.get(value, ())):
                waiting[source] -= 1
                ready += [source] * (not waiting[source])

    def _note_use(self, value: Value, op: Operation, nested: int) -> None:
        last = self.last[value]
        while op is not self.function:
            last[op.block] = max(last.get(op.block, -1), self.places[op] + nested)
            if op.block.region is value.block.region:
                break
            op, nested = op.block.region.op, 1

    def live_in(self, value: Value) -> set[Block]:
        """The blocks of the value's region that may need it as they start."""
        if value not in self._live_in:
            home = value.block
            pending = [it for it in self.last.get(value, ()) if it.region is home.region and it is not home]
            live = self._live_in[value] = {*pending}
            for block in pending:
                earlier = {*predecessors(block)} - live - {home}
                live |= earlier
                pending += earlier
        return self._live_in[value]


def _is_only_looked_at(op: Operation) -> bool:
    """Whether the op shows a memref as a tensor that goes no further than the ops that use it."""
    if not op.results or not all(result.is_tensor for result in op.results) or known_effects(op) is None:
        return False
    users = [use.op for result in op.results for use in result.uses]
    return all(
        user.block is op.block
        and not user.has("Terminator")
        and not any(result.is_tensor or is_memref(result) for result in user.results)
        for user in users
    )


def users_through(use: Operand) -> Iterator[Operation]:
    """Its op, the users of a tensor that shows the buffer, and those of its address."""
    yield use.op
    yield from users_of_address(use.op.results[0]) if use.op.interface(TakesAddress) else ()
    yield from (it.op for result in use.op.results if result.is_tensor for it in result.uses)


def _users(value: Value) -> Iterator[Operation]:
    return (user for use in value.uses for user in users_through(use))
