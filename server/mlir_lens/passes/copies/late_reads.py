"""Moves the reads of a tensor's old contents in front of the write that would overwrite them."""

from collections.abc import Iterator, Sequence
from functools import partial

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.conflicts import Conflict, ConflictRules
from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.motion.reordering import require_same_inputs, with_inputs
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document


def read_first(document: Document, operand: Operand) -> Fix | None:
    analysis = document.analysis_of(operand.op)
    conflict = analysis.decisions.cause(operand)
    if not isinstance(conflict, Conflict):
        return None
    if conflict.across_iterations:
        raise Declined(f"{described(conflict.read.op, True)} needs the old contents in the next iteration.")
    # Two ops that update one tensor cannot both be last.
    if conflict.read.op is conflict.write.op or analysis.facts.access(conflict.read).writes:
        return None
    writer = conflict.write.op
    readers = [read.op for read in _late_reads(analysis, operand, conflict)]
    anchor = next(op for op in (writer, *writer.ancestors()) if all(map(op.block.ancestor_of, readers)))
    late = [op for op in map(anchor.block.ancestor_of, readers) if op]
    if not all(is_before(anchor, op) for op in late):
        return None
    moved = with_inputs(anchor, late)
    require_same_inputs(moved, anchor, analysis.facts)
    title = f"Read {conflict.definition.name} before {described(anchor)}"
    return Fix(title, partial(_rewrite, anchor, moved), rests_on=[anchor, *moved])


def _late_reads(analysis: Bufferization, operand: Operand, conflict: Conflict) -> Iterator[Operand]:
    """The analysis names one read, and the copy stays until all have moved."""
    facts, decisions = analysis.facts, analysis.decisions
    rules = ConflictRules(facts, decisions.ordering)
    yield conflict.read
    for alias in {*decisions.aliases(value_of(operand)), *decisions.aliases(value_of(conflict.read))}:
        for use in alias.uses:
            if facts.needs_contents(use) and rules.conflict(use, conflict.write, facts.definitions(alias)):
                yield use


def _rewrite(anchor: Operation, moved: Sequence[Operation], rewriter: Rewriter) -> None:
    with rewriter.together():
        for op in moved:
            rewriter.before(anchor).put(op)
