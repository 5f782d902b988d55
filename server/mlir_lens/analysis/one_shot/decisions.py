"""The outcome of the analysis: what is in place, what aliases what, and what is the same buffer."""

from collections.abc import Callable, Container, Iterable, Sequence

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.conflicts import Cause, Unanalysed
from mlir_lens.analysis.one_shot.facts import MALFORMED, TensorFacts
from mlir_lens.analysis.one_shot.groups import Group, GroupSolver, connected_values
from mlir_lens.analysis.one_shot.heuristics import order_from_terminators
from mlir_lens.analysis.one_shot.places import Places
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.required import tensor_type
from mlir_lens.interfaces.subsets import Slice
from mlir_lens.ir.nodes import Operand, Operation, Value


def unit_of(op: Operation) -> Operation:
    """The op that is analysed as a whole: the one around `op` that stands directly in a module."""
    while not op.is_root and not op.block.region.op.has("SymbolTable"):
        op = op.block.region.op
    return op


class OneShotDecisions:
    """`groups_solved` counts the work done, for tests of what an edit redoes."""

    def __init__(self, facts: TensorFacts) -> None:
        self.facts = facts
        self.groups_solved = 0
        self._all_analysed = not (facts.options.copy_before_write or facts.options.no_analysis_func_filter)
        self._groups: dict[Value, Group] = {}
        self._consulting: dict[Value, set[Group]] = {}
        self.start_revision()

    def start_revision(self) -> None:
        self.facts.start_revision()
        self.places = Places(self.facts)
        self._representatives: dict[Value, Value] = {}
        self._orders: dict[Operation, dict[Operation, int]] = {}

    def forget(self, values: Iterable[Value]) -> None:
        """Drop the groups of these values."""
        for value in values:
            if group := self._groups.get(value):
                self._drop(group)

    def forget_definitions(self, values: Iterable[Value]) -> None:
        """Drop the groups that compared indices by looking at how these values are defined."""
        for value in values if self._consulting else ():
            for group in [*self._consulting.get(value, ())]:
                self._drop(group)

    def _drop(self, group: Group) -> None:
        for member in group.values:
            self._groups.pop(member, None)
        for value in group.consulted:
            self._consulting[value].discard(group)
            if not self._consulting[value]:
                del self._consulting[value]

    def group(self, value: Value) -> Group:
        group = self._groups.get(value)
        if group is None:
            values = connected_values(value, self.facts)
            self.forget(values)
            group = GroupSolver(values, self.facts, self.places).solve(self._rank(value.op))
            self.groups_solved += 1
            self._groups.update(dict.fromkeys(values, group))
            for consulted in group.consulted:
                self._consulting.setdefault(consulted, set()).add(group)
        return group

    def _rank(self, op: Operation) -> Callable[[Operation], int]:
        heuristic, end = self.facts.options.analysis_heuristic, self.places.end
        if heuristic == "top-down":
            return end
        if heuristic == "bottom-up":
            return lambda other: -end(other)
        unit = unit_of(op)
        if unit not in self._orders:
            self._orders[unit] = order_from_terminators(unit, self.facts, self.places)
        return lambda other: self._orders[unit].get(other, -1)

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
        if "Terminator" not in operand.op.shape.traits:
            return None
        parent = operand.op.block.region.op
        model = self.facts.model(parent)
        try:
            return model.forced_copy(operand, self) if model and self.is_analysed(parent) else None
        except MALFORMED:
            return None

    def is_used(self, value: Value) -> bool:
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
        known = self._representatives
        for current in self.lineage(value, known):
            known[current] = current
            known[current] = self._find_representative(current)
        return known[value]

    def lineage(self, value: Value, known: Container[Value]) -> list[Value]:
        """`value` and its first sources back to a known one. Taken oldest first, they need no recursion."""
        chain: dict[Value, None] = {}
        current: Value | None = value
        while current and current not in known and current not in chain:
            chain[current] = None
            sources = () if current.is_argument else self.facts.sources(current)
            current = sources[0].operand.value if sources else None
        return [*reversed(chain)]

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
