"""Finds the place that the contents of a `tensor.empty` end up in, and proves that they can start there."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.facts import TensorFacts
from mlir_lens.interfaces.bufferization_records import Link
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.interfaces.subsets import Subset, SubsetInsertion
from mlir_lens.ir.attributes import is_true
from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Operand, Operation, Value, walk
from mlir_lens.ir.types import ShapedType, Type
from mlir_lens.passes.motion.reordering import (
    memrefs_behind,
    needed_before,
    ops_between,
    require_reached,
    require_same_inputs,
    require_unseen_as_tensor,
    require_untouched,
)
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.workspace.document import Document


class Redirection(NamedTuple):
    """`use` of an empty tensor can be `place`, taken in front of `anchor` once `moved` stand there too."""

    use: Operand
    source: Operand
    place: Subset
    anchor: Operation
    moved: Sequence[Operation]

    @property
    def insertion(self) -> Operation:
        return self.source.op


def redirections_of(
    document: Document, empty: Operation, wanted: Callable[[Operation], bool] = lambda insertion: True
) -> tuple[list[Redirection], list[str]]:
    """At most one for each use and for each insertion. If there is none, there is a reason."""
    analysis, value = document.analysis_of(empty), empty.results[0]
    plans: dict[Operation, Redirection] = {}
    reasons = []
    for use in sorted(value.uses, key=lambda use: use.index):
        for source, path in _insertions(analysis, use):
            if source.op not in plans and wanted(source.op):
                try:
                    plans[source.op] = _plan(analysis, use, source, path)
                    break
                except Declined as refusal:
                    reasons.append(str(refusal))
    reasons.append(f"Nothing that is computed in {value.name or 'it'} is inserted as a whole anywhere.")
    return [*plans.values()], reasons


def _insertions(analysis: Bufferization, start: Operand) -> Iterator[tuple[Operand, tuple[Link, ...]]]:
    """Where the very elements of `start` are inserted, nearest first, and the way there."""
    pending: list[tuple[Operand, tuple[Link, ...]]] = [(start, ())]
    seen = set()
    for use, path in pending:
        insertion = use.op.interface(SubsetInsertion)
        if insertion and insertion.inserted(use.op)[0] is use:
            yield use, path
        for link in analysis.facts.access(use).links:
            keeps_shape = link.value.type == use.type or use.op.has("CastOpInterface")
            if link.equivalent and keeps_shape and link.value not in seen:
                seen.add(link.value)
                pending += [(later, (*path, link)) for later in link.value.uses]


def _plan(analysis: Bufferization, use: Operand, source: Operand, path: Sequence[Link]) -> Redirection:
    insertion, empty = source.op, value_of(use)
    model = insertion.interface(SubsetInsertion)
    assert model
    place, last = model.inserted(insertion)[1], host_of(insertion)
    container = value_of(place.container)
    if container is empty:
        raise Declined(f"{empty.name} is itself the destination of {described(insertion)}.")
    anchor = last.block.ancestor_of(use.op)
    if anchor is None or is_before(last, anchor):
        raise Declined(f"{described(insertion, True)} does not run just as often as {described(use.op)}.")
    _require_same_shape(analysis, use, source, place, path)
    moved = needed_before(anchor, (other.value for other in insertion.operands if other is not source))
    require_same_inputs(moved, anchor, analysis.facts)
    _require_no_new_conflict(analysis, moved, anchor)
    if not _is_statically_placed(place):
        require_reached(anchor, last)
    if container.is_tensor:
        require_untouched(memrefs_behind(container, analysis.facts), anchor, last)
    else:
        require_free_memref(analysis.facts, [use], insertion, container, anchor)
    return Redirection(use, source, place, anchor, moved)


def _require_no_new_conflict(analysis: Bufferization, moved: Sequence[Operation], anchor: Operation) -> None:
    """A write that moves in front of another use of its buffer would cost the copy that is saved."""
    facts = analysis.facts
    for write in (use for op in moved for use in op.operands if use.is_tensor and facts.access(use).writes):
        passed = walk(op for op in ops_between(anchor, write.op) if op not in moved)
        aliases = {value_of(write), *analysis.decisions.aliases(value_of(write))}
        if any(use.value in aliases and facts.needs_contents(use) for op in passed for use in op.operands):
            raise Declined(
                f"{described(write.op, True)} has to write {write.name} after {described(anchor)}."
            )


def _is_statically_placed(place: Subset) -> bool:
    """Whether the verifier has checked the bounds, so that no check at run time has to come first."""
    type_, numbers = place.container.type, [item for part in place.slice or () for item in part]
    return isinstance(type_, ShapedType) and type_.is_static and all(isinstance(n, int) for n in numbers)


def _require_same_shape(
    analysis: Bufferization, use: Operand, source: Operand, place: Subset, path: Sequence[Link]
) -> None:
    ours, theirs = tensor_type(use), source.type if place.slice else place.container.type
    is_viewable = place.container.is_tensor or (
        isinstance(theirs, ShapedType) and theirs.shape == tensor_type(source).shape
    )
    if not (is_viewable and _can_cast(ours, theirs)):
        raise Declined(f"{place.container.name} does not have the shape and elements of {use.name}.")
    representative = analysis.decisions.representative
    for link in path:
        if any(representative(first) is not representative(second) for first, second in link.provided):
            raise Declined(
                f"{described(link.value.op, True)} does not hand back the tensor that it is given."
            )
        # The insertion vouches for the sizes of what reaches it, and for no other choice.
        is_sure = ours.is_static and ours == source.type
        if not is_sure and len(analysis.facts.sources(link.value)) > 1:
            raise Declined(f"{link.value.name} may be another tensor, with other sizes than {use.name}.")


def _can_cast(ours: ShapedType, theirs: Type | None) -> bool:
    if not isinstance(theirs, ShapedType) or (theirs.rank, theirs.element) != (ours.rank, ours.element):
        return False
    return theirs.ranked and all(
        a == b or None in (a, b) for a, b in zip(ours.shape, theirs.shape, strict=True)
    )


def require_free_memref(
    facts: TensorFacts, starts: Sequence[Operand], insertion: Operation, memref: Value, anchor: Operation
) -> None:
    """The memref can be the buffer of these destinations, from `anchor` on."""
    for use in starts:
        _require_ours_alone(facts, use, insertion, memref)
    require_untouched([memref], anchor, insertion)
    require_unseen_as_tensor(memref, ops_between(anchor, insertion), facts)


def _require_ours_alone(facts: TensorFacts, use: Operand, insertion: Operation, memref: Value) -> None:
    """Once the memref is the tensor's buffer, nothing after the insertion may use it as the tensor."""
    if not is_true(insertion.attributes.get("restrict")):
        raise Declined(
            f"{described(insertion, True)} does not say `restrict`, so another tensor may be {memref.name}."
        )
    uses, seen = [use], set()
    for current in uses:
        beside = insertion.block.ancestor_of(current.op)
        exposes = any(map(is_memref, current.op.results)) or not facts.model(current.op)
        if beside is None or is_before(insertion, beside) or exposes:
            raise Declined(
                f"{described(current.op, True)} uses {current.name}, which would be {memref.name}."
            )
        for link in facts.access(current).links:
            if link.value not in seen:
                seen.add(link.value)
                uses += link.value.uses
