"""The outcome of the analysis: what is in place, what aliases what, and what is the same buffer."""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.conflicts import Cause, Unanalysed
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.groups import Group, GroupSolver, connected_values
from mlir_lens.analysis.one_shot.heuristics import order_from_terminators
from mlir_lens.analysis.one_shot.ordering import Ordering
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir.dependencies import Reader, Table, context
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.pausing import checkpoint

_Result = TypeVar("_Result")


def unit_of(op: Operation) -> Operation:
    """The op that is analysed as a whole: the one around `op` that stands directly in a module."""
    while not op.is_root and not op.block.region.op.has("SymbolTable"):
        op = op.block.region.op
    return op


class _Groups(Table[Value, Group]):
    """The group of each value. Readers are noted under the group."""

    def forget(self, value: Value) -> Iterable[Reader]:
        group = self.get(value)
        for member in group.values if group else ():
            self.pop(member, None)
        return self.readers.pop(group, ())


class OneShotDecisions:
    """`groups_solved` counts the work done, for tests of what an edit redoes."""

    def __init__(self, facts: TensorFacts) -> None:
        self.facts = facts
        self.ordering = Ordering(facts)
        self.groups_solved = 0
        self._all_analysed = not (facts.options.copy_before_write or facts.options.no_analysis_func_filter)
        self._groups = facts.store.until_uses_change(_Groups())
        self._following: Table[Group, dict[Hashable, Any]] = Table()

    def group(self, value: Value) -> Group:
        groups = self._groups
        group = groups.get(value) or self._solve(value)
        groups.note_read(group)
        return group

    def _solve(self, value: Value) -> Group:
        groups = self._groups
        outer, context.reader = context.reader, (groups, value)
        try:
            values = connected_values(value, self.facts)
            group = GroupSolver(values, self.facts, self.ordering).solve(*self._ranking(value.op))
        finally:
            context.reader = outer
        if value in groups:
            # Another job was quicker.
            return groups[value]
        if not groups.keys().isdisjoint(values):
            # In invalid IR, a link may be seen from one of its ends alone.
            self.facts.store.drop([(groups, member) for member in values])
        self.groups_solved += 1
        groups.update(dict.fromkeys(values, group))
        return group

    def _ranking(self, op: Operation) -> tuple[Callable[[Operation], Any], bool]:
        heuristic = self.facts.options.analysis_heuristic
        if heuristic in ("top-down", "bottom-up"):
            return self.ordering.end, heuristic == "bottom-up"
        order = order_from_terminators(unit_of(op), self.facts, self.ordering)
        return lambda other: order.get(other, -1), False

    def per_group(self, value: Value) -> dict[Hashable, Any]:
        """The results about the value's group that follow from its decisions. They are dropped together."""
        group = self._groups.get(value) or self._solve(value)
        following = self._following
        following.note_read(group)
        return following[group] if group in following else following.work_out(group, self._no_results, value)

    def _no_results(self, value: Value) -> dict[Hashable, Any]:
        self.group(value)
        return {}

    def work_out(self, value: Value, compute: Callable[[Value], _Result]) -> _Result:
        """`compute(value)`, with what it reads charged to `per_group(value)`."""
        key, under_way = (compute, value), context.under_way
        group = self._groups.get(value) or self._solve(value)
        under_way.add(key)
        outer, context.reader = context.reader, (self._following, group)
        try:
            return compute(value)
        finally:
            context.reader = outer
            under_way.discard(key)

    def along_sources(
        self, value: Value, compute: Callable[[Value], _Result], on_cycle: Callable[[Value], _Result]
    ) -> _Result:
        """`compute(value)`, kept per group. Sources come first, so a long chain needs no recursion."""
        results = self.per_group(value)
        known: dict[Value, _Result] = results.get(compute) or results.setdefault(compute, {})
        if value in known:
            return known[value]
        if (compute, value) in context.under_way:
            return on_cycle(value)
        is_nested = any(compute in key for key in context.under_way if isinstance(key, tuple))
        for current in self.lineage(value, known):
            checkpoint()
            # A loop's values rest on all of its body, and so perhaps on the one that is being worked out.
            if is_nested and current.op.regions and current is not value:
                continue
            if current not in known and (compute, current) not in context.under_way:
                known[current] = self.work_out(current, compute)
        return known[value]

    def lineage(self, value: Value, known: Container[Value]) -> list[Value]:
        """`value` and its first sources back to a known one, oldest first."""
        chain: dict[Value, None] = {}
        current: Value | None = value
        while current and current not in known and current not in chain:
            chain[current] = None
            sources = () if current.is_argument else self.facts.sources(current)
            current = sources[0].operand.value if sources else None
        return [*reversed(chain)]

    def is_analysed(self, op: Operation) -> bool:
        options = self.facts.options
        if self._all_analysed:
            return True
        return not options.copy_before_write and unit_of(op).symbol not in options.no_analysis_func_filter

    def cause(self, operand: Operand) -> Cause | None:
        """Why the operand is out of place, or `None` if it is in place."""
        if operand.value is None:
            return None
        if self._all_analysed and (group := self._groups.get(operand.value)):
            self._groups.note_read(group)
            return group.out_of_place.get(operand)
        access = self.facts.access(operand)
        if not (access.writes or access.links):
            return None
        if self.is_analysed(operand.op):
            return self.group(operand.value).out_of_place.get(operand)
        model = self.facts.model(operand.op)
        return Unanalysed(operand) if access.writes and model and not model.writes_without_analysis else None

    def in_place(self, operand: Operand) -> bool:
        return self.cause(operand) is None

    def copies(self, operand: Operand) -> bool:
        """Whether an out-of-place operand's new buffer has to be filled with the old contents."""
        value, facts = operand.value, self.facts
        undefined = value and self.is_analysed(operand.op) and not facts.definitions(value)
        return not undefined and facts.needs_contents(operand)

    def gets_new_buffer(self, operand: Operand) -> bool:
        """Whether the pass acts on an out-of-place decision."""
        model = self.facts.model(operand.op) if self.cause(operand) else None
        return model is not None and model.honours_decisions

    def copied_view(self, operand: Operand) -> Value | None:
        """For an op that only makes a view, the pass copies that view, which may be smaller."""
        access = self.facts.access(operand)
        if access.writes or len(access.links) != 1:
            return None
        view = access.links[0].value
        alone = not view.is_argument and len(self.facts.sources(view)) == 1
        return view if alone and tensor_type(view).ranked else None

    def has_own_copy(self, value: Value) -> bool:
        sources = self.facts.sources(value)
        if len(sources) != 1:
            return False
        source = sources[0].operand
        return (
            not self.facts.access(source).writes
            and self.gets_new_buffer(source)
            and self.copied_view(source) is value
        )

    def is_replaced(self, operand: Operand) -> bool:
        """Whether the op is handed a new buffer in place of this operand's."""
        return self.gets_new_buffer(operand) and self.copied_view(operand) is None

    def forced_copy(self, operand: Operand) -> str | None:
        """A clause on why a loop copies this operand of its terminator, if it does."""
        if "Terminator" not in operand.op.parsed.traits or not self.facts.is_well_formed(operand.op):
            return None
        parent = operand.op.block.region.op
        try:
            model = self.facts.checked_model(parent)
            return model.forced_copy(operand, self) if model and self.is_analysed(parent) else None
        except InvalidIR:
            return None

    def is_used(self, value: Value) -> bool:
        self.group(value)
        return any(not self.is_replaced(use) or self.copies(use) for use in self.facts.uses(value))

    def aliases(self, value: Value) -> Sequence[Value]:
        alias_set = self.group(value).sets.get(value)
        return alias_set.members if alias_set else [value]

    def is_written(self, value: Value) -> bool:
        alias_set = self.group(value).sets.get(value)
        return alias_set is not None and alias_set.write is not None

    def same_slice(self, first: Slice, second: Slice) -> bool:
        return IndexValues().same_slice(first, second)

    def representative(self, value: Value) -> Value:
        return self.along_sources(value, self._find_representative, on_cycle=lambda itself: itself)

    def _find_representative(self, value: Value) -> Value:
        if value.is_argument or not self.facts.model(value.op):
            return value
        sources = self.facts.sources(value)
        shared = [link for link in sources if self._is_equivalent(link)]
        origins = [(link, self.representative(link.operand.value)) for link in shared if link.operand.value]
        for link, origin in origins:
            if link.definite:
                return origin
        agree = (
            origins and len(origins) == len(sources) and all(origin is origins[0][1] for _, origin in origins)
        )
        return origins[0][1] if agree else value

    def _is_equivalent(self, link: Link) -> bool:
        if not link.equivalent or not self.in_place(link.operand):
            return False
        return all(
            self.representative(first) is self.representative(second) for first, second in link.provided
        )
