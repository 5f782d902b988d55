"""Decides where each buffer is freed, without changing the IR.

A root that may own its buffer is an *owner*, and has a flag that says whether it does. At any time a buffer
has at most one owner whose flag is true. An owner is freed after the last use of all values that may be in
its buffer. If that last use hands it to a loop, a branch or a block, the receiver becomes the owner.
Otherwise the receiver only *borrows* it, and keeps the owner alive.

What borrows from what is known only once the loops have been gone through, so planning is repeated until
nothing more is found.
"""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from mlir_lens.analysis.memory.rounds import counters_of
from mlir_lens.interfaces.buffers import global_named_by, is_memref
from mlir_lens.interfaces.control_flow import Branch, RegionFlow
from mlir_lens.interfaces.execution import RepeatsWhile
from mlir_lens.interfaces.functions import is_parameter, returns_of
from mlir_lens.ir.dominance import reverse_postorder
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.passes.dealloc.flags import (
    Flag,
    Joined,
    Not,
    Received,
    Same,
    agreed,
    all_of,
    any_of,
    solve,
    verdict_of,
)
from mlir_lens.passes.dealloc.flow import Flow, Result, is_choice, is_loop, memrefs
from mlir_lens.passes.dealloc.owners import Charge
from mlir_lens.pausing import checkpoint

Owners = dict[Value, Flag]


class Free(NamedTuple):
    """Free `owner` if `flag`, after the op or at the start of the block."""

    after: Operation | Block
    owner: Value
    flag: Flag


class Passing(NamedTuple):
    """`op` passes these flags along with its memrefs, after the `frees`, to one successor if any."""

    op: Operation
    successor: int | None
    flags: Sequence[tuple[Received, Flag]]
    frees: Sequence[tuple[Value, Flag]]


class Plan:
    def __init__(self, flow: Flow, charge: Charge) -> None:
        self.flow = flow
        self.charge = charge
        self._lenders: dict[Value, dict[Value, None]] = {}
        self._borrowers: dict[Value, list[Value]] = {}
        self._is_stale = True
        flow.find_last_uses(charge.deallocs.__contains__)
        while self._is_stale:
            self._is_stale = False
            self.frees: list[Free] = []
            self.passings: list[Passing] = []
            self.received: dict[Value, Received] = {}
            self._returns: list[list[tuple[Flag, list[Value], set[int]]]] = []
            # The owners of all the blocks that we are in.
            self._alive: dict[Value, None] = {}
            self._region(flow.function.regions[0], {}, ())
        solve([*self.received.values()])

    def results(self, count: int) -> list[Result]:
        may_be_view = self.flow.possible_views()
        ends = returns_of(self.flow.function)
        found = []
        for index in range(count):
            given = [returned[index] for returned in self._returns if index < len(returned)]
            lenders = {lender for _, lenders, _ in given for lender in lenders}
            arguments = frozenset(it.index for it in lenders if is_parameter(it))
            globals_ = frozenset(it for it in lenders if not it.is_argument and global_named_by(it.op))
            others = sorted(it.name for it in lenders - globals_ if not is_parameter(it))
            symbol = self.flow.function.symbol
            doubt = f"@{symbol} may return {others[0]}, whose owner is not known" if others else ""
            is_view = any(use.value in may_be_view for end in ends for use in end.operands[index : index + 1])
            owned = agreed(verdict_of(flag) for flag, _, _ in given)
            siblings = frozenset(other for _, _, others_ in given for other in others_)
            found.append(Result(owned, arguments, siblings, globals_, doubt, is_view))
        return found

    def _may_be_in(self, value: Value) -> list[Value]:
        roots = self.flow.roots(value)
        return [*dict.fromkeys(it for root in roots for it in (root, *self._lenders.get(root, ())))]

    def _borrow(self, borrower: Value, lenders: Iterable[Value]) -> None:
        known = self._lenders.setdefault(borrower, {})
        for lender in lenders:
            if lender not in known and lender is not borrower:
                known[lender] = None
                self._borrowers.setdefault(lender, []).append(borrower)
                # A result is met before its uses, so only a later round can bring news for an argument.
                self._is_stale |= borrower.is_argument

    def _is_foreign(self, root: Value) -> bool:
        """Whether it is a buffer that is never ours to free."""
        if root in self.received or root in self.charge.buffers:
            return False
        if root.is_argument or not root.op.has("CallOpInterface"):
            return not self.flow.givers.get(root)
        result = self.flow.contract_of(root.op).results[root.index]
        return result.owned is not False or bool(result.doubt)

    def _flag_of(self, receiver: Value) -> Received:
        if receiver not in self.received:
            self.received[receiver] = Received(receiver)
        return self.received[receiver]

    def _receivers(self, values: Iterable[Value]) -> Owners:
        return {it: self._flag_of(it) for it in memrefs(values) if it not in self.flow.aliased}

    def _end(self, holder: Value, block: Block) -> float:
        """The place in the block until which the value is needed."""
        flow = self.flow
        jumps = block.ops and block.ops[-1].parsed.successors and holder.block.region is block.region
        if jumps and not flow.live_in(holder).isdisjoint(block.successors):
            return inf
        end = flow.last.get(holder, {}).get(block, -1)
        return max(end, flow.last_unknown_call.get(block, -1)) if holder in flow.lent else end

    def _holders(self, owner: Value) -> list[Value]:
        return [owner, *self._borrowers.get(owner, ())]

    def _region(self, region: Region, owners: Owners, targets: Sequence[Sequence[Value]]) -> None:
        """`targets` has the lists of values that take what the region's terminators pass out of it."""
        entering = {region.blocks[0]: owners} if region.blocks else {}
        for block in reverse_postorder(region.blocks[0]) if region.blocks else ():
            given = entering.pop(block, {})
            is_entry = block is region.blocks[0]
            left = self._block(block, given if is_entry else given | self._receivers(block.arguments))
            end = block.ops[-1] if block.ops and (block.terminator or block.successors) else None
            if end and end.parsed.successors:
                self._jump(end, left, entering)
            elif end and region.op is self.flow.function:
                self._return(end, left)
            elif end:
                passed = end.operands[len(end.operands) - len(targets[0]) :] if targets else ()
                self._pass(end, None, passed, left, targets)
            for owner in left:
                self._alive.pop(owner, None)

    def _block(self, block: Block, owners: Owners) -> Owners:
        """Returns the owners that its terminator needs, or that later blocks do."""
        owners = dict(owners)
        ends: dict[Value, float] = {}
        due: dict[float, list[Value]] = {}

        def keep(owner: Value, end: float) -> None:
            if end > ends.get(owner, -inf):
                ends[owner] = end
                due.setdefault(end // 2 if end < inf else end, []).append(owner)

        def free_due(place: int, after: Operation | Block) -> None:
            for owner in due.pop(place, ()):
                if owner in owners and ends[owner] // 2 == place:
                    self.frees.append(Free(after, owner, owners.pop(owner)))
                    self._alive.pop(owner, None)

        self._alive.update(dict.fromkeys(owners))
        for owner in owners:
            holders = (it for it in self._holders(owner) if it.is_argument or it.block is not block)
            keep(owner, max([-1, *(self._end(holder, block) for holder in holders)]))
        free_due(-1, block)
        for place, op in enumerate(block.ops):
            checkpoint()
            if op is block.ops[-1] and (op.has("Terminator") or op.parsed.successors):
                for region in op.regions:
                    self._region(region, {}, ())
                break
            if op.regions:
                dying = {it: ends[it] for it in due.get(place, ()) if it in owners and ends[it] // 2 == place}
                made = self._with_regions(op, owners, dying)
            else:
                made = self._call(op) if op.has("CallOpInterface") else self._allocated(op)
            owners.update(made)
            self._alive.update(dict.fromkeys(made))
            for result in op.results if made or op.regions or op.has("CallOpInterface") else ():
                for owner in (result, *self._lenders.get(result, ())):
                    if owner in owners:
                        keep(owner, max(self._end(result, block), 2 * place))
            free_due(place, op)
        return owners

    def _allocated(self, op: Operation) -> Owners:
        return {result: True for result in op.results if result in self.charge.buffers}

    def _call(self, call: Operation) -> Owners:
        results = memrefs(call.results)
        made: Owners = {}
        given = self.flow.contract_of(call).results
        for result in results:
            own = given[result.index]
            arguments = [use.value for use in call.operands if use.index in own.arguments and use.value]
            siblings = [call.results[other] for other in sorted(own.results)]
            globals_ = sorted(own.globals, key=lambda it: it.op.line)
            self._borrow(
                result, [*(it for argument in arguments for it in self._may_be_in(argument)), *globals_]
            )
            self._borrow(result, siblings)
            if result in self.charge.buffers and own.owned != "varies":
                made[result] = own.owned
            elif result in self.charge.buffers:
                # Of several results in one new buffer, a sure owner has it, or else the first.
                rivals = [
                    other
                    for other in results
                    if other.index in own.results or result.index in given[other.index].results
                    if given[other.index].owned is True
                    or (other.index < result.index and given[other.index].owned)
                ]
                made[result] = Joined(
                    True, [Not(Same(result, it)) for it in (*arguments, *globals_, *rivals)], call
                )
        return made

    def _with_regions(self, op: Operation, owners: Owners, dying: dict[Value, float]) -> Owners:
        results = self._receivers(op.results) if is_choice(op) or is_loop(op) else {}
        if is_loop(op):
            self._loop(op, owners, [owner for owner, end in dying.items() if end % 2 == 0])
        elif is_choice(op):
            flow = op.interface(RegionFlow)
            is_whole = all(len(it.blocks) == 1 for it in op.regions) and len(op.regions) > bool(
                flow and flow.branches
            )
            is_worth = bool(results) or op in self.flow.allocating
            moved = {owner: owners.pop(owner) for owner in dying} if is_whole and is_worth else {}
            for region in op.regions:
                self._region(region, moved, [op.results])
        else:
            for region in () if op.has("IsolatedFromAbove") else op.regions:
                self._region(region, {}, ())
        return results

    def _loop(self, op: Operation, owners: Owners, dying: Sequence[Value]) -> None:
        first = op.regions[0]
        carried = first.arguments[len(counters_of(op)) :]
        initial = op.operands[len(op.operands) - len(carried) :]
        taken = (use.value for use, it in zip(initial, carried, strict=True) if it not in self.flow.aliased)
        wanted = {root for value in taken if value and is_memref(value) for root in self._may_be_in(value)}
        moved = {owner: owners.pop(owner) for owner in dying if owner in wanted}
        if op.interface(RepeatsWhile):
            body = op.regions[1]
            self._pass(op, None, initial, moved, [carried])
            self._region(first, self._receivers(carried), [body.arguments, op.results])
            self._region(body, self._receivers(body.arguments), [carried])
            return
        flow = op.interface(RegionFlow)
        self._pass(
            op, None, initial, moved, [carried] if flow and flow.trip_count(op) else [carried, op.results]
        )
        self._region(first, self._receivers(carried), [carried, op.results])

    def _jump(self, end: Operation, owners: Owners, entering: dict[Block, Owners]) -> None:
        branch = end.interface(Branch)
        for number, target in enumerate(end.block.successors):
            self._alive.update(dict.fromkeys(owners))
            staying = {
                owner: flag
                for owner, flag in owners.items()
                if any(
                    target in self.flow.live_in(it)
                    for it in self._holders(owner)
                    if it.block.region is target.region
                )
            }
            entering[target] = staying
            moved = {owner: flag for owner, flag in owners.items() if owner not in staying}
            self._pass(
                end, number, branch.forwarded(end, number) if branch else (), moved, [target.arguments]
            )

    def _hand_over(
        self, values: Sequence[Value | None], owners: Owners
    ) -> tuple[list[tuple[Flag, list[Value], set[int]]], list[tuple[Value, Flag]]]:
        """For each value its flag, its lenders and the others that it borrows from; and what to free."""
        within = [self._may_be_in(value) if value else [] for value in values]
        places: dict[Value, list[int]] = {owner: [] for owner in owners}
        for at, roots in enumerate(within):
            for root in filter(owners.__contains__, roots):
                places[root].append(at)
        sure = {self.flow.sure_root(value): at for at, value in reversed([*enumerate(values)]) if value}
        flags: list[list[Flag]] = [[] for _ in values]
        siblings: list[set[int]] = [set() for _ in values]
        frees = []
        for owner, flag in owners.items():
            self._alive.pop(owner, None)
            takers = [sure[owner]] if owner in sure else places[owner]
            for at in takers:
                value = values[at]
                assert value
                flags[at].append(flag if owner in sure else all_of(flag, Same(owner, value)))
                flag = False if owner in sure else all_of(flag, Not(Same(owner, value)))
            for at in places[owner]:
                siblings[at].update(taker for taker in takers if taker != at)
            frees.append((owner, flag))
        given = []
        for at, value in enumerate(values):
            roots = self.flow.roots(value) if value else []
            # Whichever of these it is, it is the only one to get that, and so owns it if they all do.
            if len(roots) > 1 and all(places.get(root) == [at] for root in roots):
                flags[at].append(all_of(*(owners[root] for root in roots)))
            lenders = [it for it in within[at] if it in self._alive or self._is_foreign(it)]
            given.append((any_of(flags[at]), lenders, siblings[at]))
        return given, frees

    def _pass(
        self,
        op: Operation,
        successor: int | None,
        passed: Sequence[Operand],
        owners: Owners,
        targets: Sequence[Sequence[Value]],
    ) -> None:
        fits = bool(targets) and len(passed) == len(targets[0])
        pairs = zip(passed, targets[0], strict=True) if fits else ()
        values = [use.value if is_memref(it) and it not in self.flow.aliased else None for use, it in pairs]
        given, frees = self._hand_over(values, owners)
        flags = []
        for at, (flag, lenders, siblings) in enumerate(given):
            slot = [self._flag_of(receivers[at]) for receivers in targets] if values[at] else []
            for received, receivers in zip(slot, targets, strict=False):
                received.inputs.append(flag)
                received.slot = max(received.slot, slot, key=len)
                self._borrow(receivers[at], [*lenders, *(receivers[other] for other in sorted(siblings))])
            flags += [(received, flag) for received in slot[:1]]
        self.passings.append(Passing(op, successor, flags, frees))

    def _return(self, end: Operation, owners: Owners) -> None:
        given, frees = self._hand_over(
            [use.value if is_memref(use) else None for use in end.operands], owners
        )
        self._returns += [given] * end.has("ReturnLike")
        self.passings.append(Passing(end, None, (), frees))
