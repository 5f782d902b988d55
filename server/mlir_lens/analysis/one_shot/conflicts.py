"""Whether one read and one write conflict if they share a buffer. That depends on no decision."""

from typing import NamedTuple

from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.analysis.one_shot.ordering import Ordering, exclude_each_other, happens_before
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.subsets import Subset, SubsetExtraction, SubsetInsertion
from mlir_lens.ir.definitions import IMPORTED
from mlir_lens.ir.dominance import share_a_cycle
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operand, Operation, Value


class Conflict(NamedTuple):
    """`write` would overwrite what `read` expects from `definition`, maybe in an earlier iteration."""

    definition: Value
    write: Operand
    read: Operand
    across_iterations: bool


class ReadOnly(NamedTuple):
    """`write` would go to the buffer of `value`, about which `reason` is a clause."""

    value: Value
    reason: str
    write: Operand


class Race(NamedTuple):
    """Each thread of `loop` would do `write` to the one buffer of `definition`."""

    definition: Value
    write: Operand
    loop: Operation


class Unanalysed(NamedTuple):
    """The options ask for a copy before every write."""

    write: Operand


Cause = Conflict | ReadOnly | Race | Unanalysed


class ConflictRules:
    def __init__(self, facts: TensorFacts, ordering: Ordering) -> None:
        self._facts = facts
        self._ordering = ordering
        self.indices = IndexValues()

    def race(self, write: Operand) -> Race | None:
        parallel = self._ordering.around(write.op.block.region).parallel
        if parallel is None or not self._facts.options.check_parallel_regions:
            return None
        for end in self._facts.trace(write, self._facts.defines_contents):
            if self._ordering.around(end.block.region).parallel is not parallel:
                return Race(end, write, parallel.op)
        return None

    def _loops_between(self, read: Operand, definitions: tuple[Value, ...]) -> list[Operation]:
        """For each definition, the outermost loop that holds the read but not the definition."""
        loops = self._ordering.around(read.op.block.region).loops
        if not loops:
            return []
        depths = [len(self._ordering.around(value.block.region).loops) for value in definitions]
        return [loops[depth].op for depth in depths if depth < len(loops)]

    def conflict(self, read: Operand, write: Operand, definitions: tuple[Value, ...]) -> Conflict | None:
        reader, writer = read.op, write.op
        in_order = not self._may_repeat(read, write, definitions)
        if in_order:
            if read is write or happens_before(reader, writer) or exclude_each_other(reader, writer):
                return None
            # A project's op that only hands a tensor to its region does so before the region runs.
            if reader.has(IMPORTED) and reader.encloses(writer) and not self._facts.access(read).reads:
                return None
            if reader is writer and self._is_elementwise_update(read, write):
                return None
        overwritten = next((value for value in definitions if self._overwrites(write, value)), None)
        if overwritten is None or self._are_apart(read, write):
            return None
        return Conflict(overwritten, write, read, not in_order and not happens_before(writer, reader))

    def _may_repeat(self, read: Operand, write: Operand, definitions: tuple[Value, ...]) -> bool:
        """Whether the read may run again after the write, with no new definition between."""
        writer = write.op
        if any(loop is writer or loop.encloses(writer) for loop in self._loops_between(read, definitions)):
            return True
        here, there = read.op.block, writer.block
        if here.region is not there.region or len(here.region.blocks) == 1:
            return False
        return any(share_a_cycle(here, there, value.block) for value in definitions)

    def _overwrites(self, write: Operand, definition: Value) -> bool:
        writer, owner = write.op, definition.owner
        if isinstance(owner, Operation):
            if happens_before(writer, owner) or owner.encloses(writer):
                return False
        elif owner.ancestor_of(writer) is None:
            return False
        links = self._facts.access(write).links
        return len(links) != 1 or links[0].value is not definition

    def _is_elementwise_update(self, read: Operand, write: Operand) -> bool:
        try:
            model = self._facts.checked_model(read.op)
            if model is None or not model.is_elementwise(read, write):
                return False
        except InvalidIR:
            return False
        return self._derives_from(read, write.value) or self._derives_from(write, read.value)

    def _derives_from(self, operand: Operand, origin: Value | None) -> bool:
        def keeps_elements(link: Link) -> bool:
            same_type = link.operand.type == link.value.type or link.value.op.has("CastOpInterface")
            return link.equivalent and same_type and all(first is second for first, second in link.provided)

        def stops(value: Value) -> bool:
            return value is origin or self._precedes(value, origin)

        return origin in self._facts.trace(operand, stops, keeps_elements)

    def _precedes(self, value: Value, other: Value | None) -> bool:
        """Whether `value` is surely defined before `other`, so that no way back from it finds `other`."""
        if other is None or value.is_argument or other.is_argument:
            return False
        ordering = self._ordering
        return not ordering.around(value.block.region).fork and ordering.end(value.op) < ordering.start(
            other.op
        )

    def _are_apart(self, read: Operand, write: Operand) -> bool:
        """Whether the two belong to a slice's round trip, in which they touch different parts."""
        if insertion := self._insertion(read.op):
            source, place = insertion
            if read is place.container and self._comes_from(write, place):
                return True
            if read is source and write is place.container and self._comes_from(read, place):
                return True
        if insertion := self._insertion(write.op):
            source, place = insertion
            return write is place.container and read.value is source.value and self._comes_from(source, place)
        return False

    def _comes_from(self, operand: Operand, place: Subset) -> bool:
        """Whether every way back from `operand` leads to an extraction of just that place."""
        container = place.container.value

        def matches(value: Value) -> bool:
            if value.is_argument:
                return False
            if place.slice is None:
                return value is container
            extraction = value.op.interface(SubsetExtraction)
            taken = (
                extraction.extracted(value.op)
                if extraction and self._facts.is_well_formed(value.op)
                else None
            )
            if taken is None or taken.slice is None or taken.container.value is not container:
                return False
            return self.indices.same_slice(taken.slice, place.slice)

        try:
            return all(
                map(matches, self._facts.trace(operand, lambda v: matches(v) or self._precedes(v, container)))
            )
        except InvalidIR:
            return False

    def _insertion(self, op: Operation) -> tuple[Operand, Subset] | None:
        model = op.interface(SubsetInsertion)
        try:
            return model.inserted(op) if model and self._facts.is_well_formed(op) else None
        except InvalidIR:
            return None
