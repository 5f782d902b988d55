"""Chooses where each op puts its result: over an input that dies there, or in a tensor of its own."""

from functools import partial

from mlir_lens.analysis.costs import size_of
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.interfaces.standard_models import Allocating
from mlir_lens.interfaces.subsets import SubsetInsertion
from mlir_lens.ir.dependencies import Memo
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.ir.store import program_order
from mlir_lens.passes.empties import allocate_empties, is_empty
from mlir_lens.passes.loops.allocations import is_loop
from mlir_lens.passes.optimize import chains
from mlir_lens.passes.optimize.chains import Uses, is_blank, is_fill
from mlir_lens.passes.optimize.improvement import ALLOCATION, COPY, UNMERGED, WAITING, Improvement
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.rewriter import Rewriter


class Destinations:
    """With `survives_cse`, each new tensor is a `bufferization.alloc_tensor`, of which CSE merges no two."""

    def __init__(self, facts: TensorFacts, survives_cse: bool = False) -> None:
        self._facts, self._uses, self._survives_cse = facts, Uses(facts), survives_cse
        self._is_sliced: Memo[Value, bool] = Memo(_is_sliced)
        self._is_fresh: dict[Value, bool] = {}
        self._work_before: dict[Block, dict[Operation, int]] = {}

    def of_all(self, ops: list[Operation]) -> list[Improvement]:
        """For ops in the order of the text. A tensor's first writer is served last, and so keeps it."""
        firsts: dict[Value, Improvement] = {}
        others = []
        for op in ops:
            checkpoint()
            if op.results and op.results[0].is_tensor and self._is_made_for_writers(op.results[0]):
                continue
            for use in self.replaceable(op):
                found = self.over_input(use) or self.own(use)
                if found and firsts.setdefault(value_of(use), found) is not found:
                    others.append(found)
        return [*others, *reversed(firsts.values())]

    def replaceable(self, op: Operation) -> list[Operand]:
        """The op's destinations that are new tensors, blank or filled."""
        return [use for use in op.operands if use.value and self._is_replaceable(use, use.value)]

    def over_input(self, destination: Operand) -> Improvement | None:
        op, facts = destination.op, self._facts
        model = facts.model(op)
        if len(op.results) != 1 or _has_space(value_of(destination)) or not model:
            return None
        for use in op.operands:
            if use.value and use is not destination and use.type == destination.type:
                base = chains.base_of(use.value, whole=True)
                if (
                    base.block is not op.block
                    or self._uses.last(base) != op.order
                    or not (self._has_own_buffer(base) or _is_carried_on(base, op.results[0]))
                ):
                    continue
                here = [it for it in self._uses.of(base) if it.op is op or op.encloses(it.op)]
                is_pointwise = all(
                    it.op is op and it.value is use.value and model.is_elementwise(it, destination)
                    for it in here
                )
                if is_pointwise and chains.is_overwritten(facts, destination):
                    rewrite = partial(_write_over, destination, use)
                    return Improvement(op, f"Write over {use.name}", ALLOCATION, size_of(use), rewrite)
        return None

    def own(self, destination: Operand) -> Improvement | None:
        op, value = destination.op, value_of(destination)
        is_filled = is_fill(value) and not chains.is_overwritten(self._facts, destination)
        anchor = host_of(op) if is_filled else _outside_loops(host_of(op), _blank_under(value).block)
        parts = [value, _blank_under(value)] if is_fill(value) else [value]
        is_shared = any(len(part.uses) > 1 for part in parts)
        stays = is_filled == is_fill(value) and all(self._is_close(part.op, anchor) for part in parts)
        if stays and not is_shared and not (self._survives_cse and is_empty(parts[-1].op)):
            return None
        made = (
            "linalg.fill"
            if is_filled
            else "bufferization.alloc_tensor"
            if self._survives_cse
            else "tensor.empty"
        )
        title = f"Give this op its own {made}"
        if self._survives_cse and is_filled:
            title += " in a bufferization.alloc_tensor"
        gain = COPY if is_filled and len(value.uses) > 1 else UNMERGED if stays and not is_shared else WAITING
        rewrite = partial(_give_own, destination, anchor, is_filled, stays, self._survives_cse)
        return Improvement(op, title, gain, size_of(value), rewrite)

    def own_for_all(self, destination: Operand) -> Improvement | None:
        """As `own`. A blank tensor is held less long only once all its writers have their own."""
        found, value = self.own(destination), value_of(destination)
        writers = [use for use in value.uses if self._is_replaceable(use, value)]
        if found is None or is_fill(value) or len(writers) < 2:
            return found
        each = [*filter(None, map(self.own, sorted(writers, key=lambda use: program_order(use.op))))]

        def rewrite(rewriter: Rewriter) -> None:
            for one in [*each[1:], each[0]]:
                one.rewrite(rewriter)

        title = found.title.replace("this op", f"each of the {len(writers):,} ops that write {value.name}")
        return found._replace(title=title, gain="{} is no longer held between them", rewrite=rewrite)

    def _is_replaceable(self, use: Operand, value: Value) -> bool:
        if not (is_blank(value) or is_fill(value)) or not chains.is_plain(value):
            return False
        if use.op.interface(SubsetInsertion) and self._is_sliced[value]:
            # A part is being computed in the very tensor that it is inserted into.
            return False
        access = self._facts.access(use)
        return access.writes and bool(access.links) and not access.pinned and bool(self._facts.model(use.op))

    def _is_made_for_writers(self, value: Value) -> bool:
        """Whether it is a fill that goes along with the ops that write into it."""
        return (
            is_fill(value)
            and bool(value.uses)
            and all(self._is_replaceable(use, value) for use in value.uses)
        )

    def _has_own_buffer(self, start: Value) -> bool:
        """Whether the value will be in a buffer that its block allocates, and so is no one else's."""
        chain, value = [], start
        while value not in self._is_fresh:
            chain.append(value)
            destination = chains.destination_of(self._facts, value)
            earlier = destination and chains.base_of(value_of(destination), whole=True)
            if destination and self._is_replaceable(destination, value_of(destination)):
                self._is_fresh[value] = not _has_space(value_of(destination))
            elif (
                destination
                and earlier
                and earlier.block is value.block
                and not self._facts.access(destination).pinned
            ):
                value = earlier
            else:
                model = None if value.is_argument else value.op.interface(Bufferizable)
                self._is_fresh[value] = (
                    isinstance(model, Allocating) and not is_blank(value) and not _has_space(value)
                )
        self._is_fresh.update(dict.fromkeys(chain, self._is_fresh[value]))
        return self._is_fresh[start]

    def _is_close(self, made: Operation, anchor: Operation) -> bool:
        """Whether no op that computes a tensor stands between the two."""
        block = made.block
        if block not in self._work_before:
            counts = self._work_before[block] = {}
            count = 0
            for op in block.ops:
                counts[op] = count
                count += does_work(op)
        return anchor.block is block and self._work_before[block][made] == self._work_before[block][anchor]


def _is_carried_on(argument: Value, result: Value) -> bool:
    """Whether the result takes the place of a loop's argument in the next round."""
    if not argument.is_argument or argument.op.name != "scf.for" or len(result.uses) != 1:
        return False
    return all(use.op is argument.block.terminator and use.index == argument.index - 1 for use in result.uses)


def _is_sliced(value: Value) -> bool:
    return any(use.op.name == "tensor.extract_slice" for use in value.uses)


def does_work(op: Operation) -> bool:
    """Whether the op computes a tensor, as opposed to preparing or viewing one."""
    made = next((result for result in op.results if result.is_tensor), None)
    return bool(
        made and not (op.has("ConstantLike") or chains.viewed(made) or is_blank(made) or is_fill(made))
    )


def _blank_under(value: Value) -> Value:
    return value_of(value.op.operands[1]) if is_fill(value) else value


def _has_space(value: Value) -> bool:
    return "memory_space" in _blank_under(value).op.attributes


def _outside_loops(op: Operation, home: Block) -> Operation:
    """The outermost loop around the op that the home block holds, or else the op."""
    anchor = op
    while op.block is not home and op.block.region is not home.region:
        op = op.block.region.op
        anchor = op if is_loop(op) else anchor
    return anchor


def _write_over(destination: Operand, dying: Operand, rewriter: Rewriter) -> None:
    old = value_of(destination)
    rewriter.set_operand(destination, value_of(dying))
    erase_if_spent(rewriter, old)


def _give_own(
    destination: Operand,
    anchor: Operation,
    is_filled: bool,
    stays: bool,
    survives_cse: bool,
    rewriter: Rewriter,
) -> None:
    old, owner = value_of(destination), next(iter(destination.op.results), None)
    builder, blank = rewriter.before(anchor, near=destination.op), _blank_under(old)
    takes_fill = is_fill(old) and len(old.uses) == 1
    if stays and takes_fill:
        builder = rewriter.before(old.op, near=destination.op)
    is_ours = len(blank.uses) == 1 and (blank is old or takes_fill)
    own = (
        _moved(builder, blank, stays)
        if is_ours
        else builder.clone(blank.op, name=derived(owner, "empty")).results[0]
    )
    if survives_cse and is_empty(own.op):
        allocate_empties(rewriter, [own.op])
    if is_filled and takes_fill:
        rewriter.set_operand(old.op.operands[1], own)
        own = _moved(builder, old, stays)
    elif is_filled:
        own = builder.clone(old.op, {blank: own}, derived(owner, "init")).results[0]
    rewriter.set_operand(destination, own)
    erase_if_spent(rewriter, old)
    erase_if_spent(rewriter, blank)


def _moved(builder: Builder, value: Value, stays: bool) -> Value:
    if not stays:
        builder.put(value.op)
    return value


def erase_if_spent(rewriter: Rewriter, value: Value) -> None:
    """A new tensor, or a view or a fill of one, that nothing uses any more."""
    if not value.uses and not value.is_argument and not rewriter.is_erased(value.op):
        under = _blank_under(value) if is_fill(value) else chains.viewed(value)
        if under or is_blank(value):
            rewriter.erase(value.op)
        if under:
            erase_if_spent(rewriter, under)
