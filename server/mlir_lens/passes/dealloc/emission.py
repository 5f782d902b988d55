"""Carries out a plan: the deallocs, and the flags that cannot be worked out statically."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate

from mlir_lens.analysis.memory.aliases import finishes_regions
from mlir_lens.interfaces.buffers import global_named_by
from mlir_lens.interfaces.effects import known_effects
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.dominance import predecessors
from mlir_lens.ir.layouts import strided
from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.ir.types import I1, INDEX, MemRefType
from mlir_lens.passes.dealloc.flags import Flag, Joined, Not, Received, Same, verdict_of
from mlir_lens.passes.dealloc.flow import is_choice
from mlir_lens.passes.dealloc.plan import Passing, Plan
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter

_ADDRESS = "memref.extract_aligned_pointer_as_index"
_METADATA = "memref.extract_strided_metadata"
Frees = Sequence[tuple[Value, Flag]]


def erase_dealloc(rewriter: Rewriter, dealloc: Operation) -> None:
    """What only served it goes too: the op that found its buffer, and a condition that is left empty."""
    parent, freed = dealloc.block.region.op, dealloc.operands[0].value
    rewriter.erase(dealloc)
    if freed and freed.op.name == _METADATA and not any(it.uses for it in freed.op.results):
        rewriter.erase(freed.op)
    if is_choice(parent) and not parent.results and all(op.has("Terminator") for op in parent.children):
        rewriter.erase(parent)


class Emission:
    def __init__(self, rewriter: Rewriter, plan: Plan) -> None:
        self._rewriter = rewriter
        self._plan = plan
        self._function = plan.flow.function
        self._views = plan.flow.possible_views()
        self._values: dict[Received | Joined | bool, Value] = {}
        self._spare: dict[tuple[Value, Block], Operation] = {}
        # By op, the results and block arguments that it is still to get.
        self._additions: dict[Operation, dict[Operation | Block, list[Value]]] = {}
        self._unplaced = dict(plan.charge.deallocs)
        self._allocations_before: dict[Block, list[int]] = {}
        for op in plan.charge.deallocs:
            if (value := op.operands[0].value) and value not in self._views:
                self._spare[plan.flow.sure_root(value), op.block] = op

    def run(self) -> None:
        plan, rewriter = self._plan, self._rewriter
        places: dict[Operation | Block, list[tuple[Value, Flag]]] = {}
        for after, owner, flag in plan.frees:
            if verdict_of(flag):
                places.setdefault(after, []).append((owner, flag))
        wanted = [
            flag for frees in (*places.values(), *(it.frees for it in plan.passings)) for _, flag in frees
        ]
        needed, of_calls = self._needed(wanted)
        places = {
            after: [it for it in frees if not self._stays(after, *it)] for after, frees in places.items()
        }
        with rewriter.together():
            for flag in needed:
                name = derived(flag.receiver, "owned")
                value = self._values[flag] = rewriter.at_start(self._entry).argument(I1, name)
                self._additions.setdefault(flag.receiver.op, {}).setdefault(flag.receiver.owner, []).append(
                    value
                )
            after_calls: dict[Operation, Builder] = {}
            for flag in of_calls:
                assert flag.call
                builder = after_calls[flag.call] = after_calls.get(flag.call) or rewriter.after(flag.call)
                self._values[flag] = self._value(builder, flag)
            for after, frees in places.items():
                checkpoint()
                if isinstance(after, Block):
                    self._free(rewriter.at_start(after), frees)
                else:
                    self._free(after_calls.get(after) or rewriter.after(after), frees)
            for passing in plan.passings:
                self._pass(passing)
            for op in [*self._additions]:
                self._extend(op, ())
            for op in self._unplaced:
                erase_dealloc(rewriter, op)

    @property
    def _entry(self) -> Block:
        return self._function.regions[0].blocks[0]

    def _needed(self, flags: Iterable[Flag]) -> tuple[list[Received], list[Joined]]:
        """Those that have to exist at run time, in the order of their receivers, and those of calls."""
        needed: dict[Received, None] = {}
        of_calls: dict[Joined, None] = {}
        passed: dict[Received, list[Flag]] = {}
        for received, given in (pair for passing in self._plan.passings for pair in passing.flags):
            passed.setdefault(received.slot[0], []).append(given)
        pending = [*flags]
        while pending:
            flag = pending.pop()
            if verdict_of(flag) != "varies":
                continue
            if isinstance(flag, Received) and flag not in needed:
                needed.update(dict.fromkeys(flag.slot))
                pending += passed[flag.slot[0]]
            elif isinstance(flag, Joined):
                of_calls.update({flag: None} if flag.call else {})
                pending += flag.flags
        return sorted(needed, key=lambda flag: flag.receiver.index), [*of_calls]

    def _extend(self, op: Operation, operands: Sequence[Value]) -> None:
        """Gives the op more operands of its last kind, and the results and arguments that it is to get."""
        added = self._additions.pop(op, {})
        if not operands and not added:
            return
        group = op.parsed.definition.operands[-1].name if op.parsed.definition and operands else ""
        self._rewriter.update(
            op,
            operands={group: [*(use.value for use in op.segment(group) if use.value), *operands]}
            if group
            else None,
            results=[*op.results, *added[op]] if op in added else None,
            arguments={it: [*it.arguments, *new] for it, new in added.items() if isinstance(it, Block)},
        )

    def _pass(self, passing: Passing) -> None:
        op, rewriter = passing.op, self._rewriter
        flags = [flag for received, flag in passing.flags if received in self._values]
        frees = [(owner, flag) for owner, flag in passing.frees if verdict_of(flag)]
        if not flags and not frees:
            return
        if passing.successor is not None and len(op.parsed.successors) > 1:
            target = op.block.region.block_named(op.parsed.successors[passing.successor])
            assert target
            if not flags and len(predecessors(target)) == 1:
                self._free(rewriter.at_start(target), frees)
                return
            op = self._split_edge(op, passing.successor, target)
        builder = rewriter.before(op)
        values = [self._value(builder, flag) for flag in flags]
        self._free(builder, frees)
        self._extend(op, values)

    def _split_edge(self, branch: Operation, successor: int, target: Block) -> Operation:
        """Returns the jump of a new block between the two."""
        rewriter, region = self._rewriter, branch.block.region
        block = rewriter.append_block(region, "free")
        builder = rewriter.at_end(block, branch)
        arguments = [builder.argument(it.type, derived(it, "passed")) for it in target.arguments if it.type]
        assert block.label and target.label
        if arguments:
            rewriter.update(region.op, arguments={block: arguments})
        labels = [
            block.label.name if at == successor else it for at, it in enumerate(branch.parsed.successors)
        ]
        rewriter.update(branch, successors=labels)
        return builder.create("cf.br", arguments, successors=[target.label.name])

    def _stays(self, after: Operation | Block, owner: Value, flag: Flag) -> bool:
        """A dealloc of the program is left where it is if nothing is allocated in the meantime."""
        block = after if isinstance(after, Block) else after.block
        spare, places = self._spare.get((owner, block)), self._plan.flow.places
        if spare is None or verdict_of(flag) is not True:
            return False
        if block not in self._allocations_before:
            self._allocations_before[block] = [*accumulate(map(self._allocates, block.ops), initial=0)]
        counts = self._allocations_before[block]
        start, end = 0 if isinstance(after, Block) else places[after] // 2 + 1, places[spare] // 2
        if start > end or counts[start] != counts[end]:
            return False
        del self._unplaced[self._spare.pop((owner, block))]
        return True

    def _allocates(self, op: Operation) -> int:
        is_known = finishes_regions(op) and not any(it.kind == "allocate" for it in known_effects(op) or ())
        return not is_known or op in self._plan.flow.allocating

    def _free(self, builder: Builder, frees: Frees) -> None:
        """All conditions come first, as they may look at the buffers that are freed."""
        conditions = [None if verdict_of(flag) is True else self._value(builder, flag) for _, flag in frees]
        for (owner, _), condition in zip(frees, conditions, strict=True):
            inner = builder
            if condition:
                inner = self._rewriter.at_end(ops.choice(builder, condition).regions[0].blocks[0])
            spare = self._spare.get((owner, builder.near.block))
            if spare and spare in self._unplaced and not condition and spare.operands[0].value is owner:
                del self._unplaced[spare]
                builder.put(spare)
            else:
                ops.dealloc(inner, self._whole(inner, owner))

    def _whole(self, builder: Builder, owner: Value) -> Value:
        type_ = owner.type
        if owner not in self._views or not isinstance(type_, MemRefType):
            return owner
        if not type_.ranked or strided(type_) is None:
            raise Declined(f"{owner.name} may be a view, and has no strides that would lead to its buffer.")
        types = [MemRefType((), type_.element, None, type_.space), *[INDEX] * (1 + 2 * type_.rank)]
        return builder.create(_METADATA, [owner], types, name=derived(owner, "base")).results[0]

    def _value(self, builder: Builder, flag: Flag) -> Value:
        verdict = verdict_of(flag)
        if verdict != "varies":
            return self._constant(bool(verdict))
        if isinstance(flag, Received):
            return self._values[flag]
        if isinstance(flag, Same):
            return self._compared(builder, "eq", flag)
        if isinstance(flag, Not):
            assert isinstance(flag.flag, Same)
            return self._compared(builder, "ne", flag.flag)
        assert isinstance(flag, Joined)
        if flag in self._values:
            return self._values[flag]
        values = [self._value(builder, it) for it in flag.flags if verdict_of(it) == "varies"]
        name = "arith.andi" if flag.needs_all else "arith.ori"
        return reduce(lambda left, right: builder.value(name, [left, right], I1, name="owned"), values)

    def _constant(self, truth: bool) -> Value:
        if truth not in self._values:
            builder = self._rewriter.at_start(self._entry)
            self._values[truth] = ops.constant(builder, IntegerAttr(truth, I1), str(truth).lower())
        return self._values[truth]

    def _compared(self, builder: Builder, predicate: str, pair: Same) -> Value:
        def address(value: Value) -> Value:
            # A callee's name for a global is not in scope here.
            if not value.is_argument and global_named_by(value.op):
                value = builder.clone(value.op).results[0]
            return builder.value(_ADDRESS, [value], INDEX, name=derived(value, "address"))

        return ops.compare(
            builder,
            predicate,
            address(pair.first),
            address(pair.second),
            "same" if predicate == "eq" else "differs",
        )
