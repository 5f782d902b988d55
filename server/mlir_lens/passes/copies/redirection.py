"""Computes straight into the place that the contents of a `tensor.empty` are bound for."""

from collections.abc import Iterator, Sequence
from functools import partial

from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.dominance import is_available, is_before
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.store import program_order
from mlir_lens.ir.types import Type
from mlir_lens.passes.copies.final_places import Redirection, redirections_of
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.empties import is_empty
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.builder import Builder
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import derived, stem_of
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document


def as_fix(plans: Sequence[Redirection]) -> Fix:
    places = dict.fromkeys(plan.place.container.name for plan in plans)
    title = f"Eliminate {plans[0].use.name} by computing into {', '.join(places)}"
    involved = [op for plan in plans for op in (plan.use.op, plan.anchor, plan.insertion, *plan.moved)]
    return Fix(title, partial(redirect, plans=plans), rests_on=involved)


def compute_in_place(document: Document, inserted: Operand) -> Fix | None:
    """For the copy that an insertion makes of its source."""
    reasons: list[str] = []
    for empty in _empties_behind(document, inserted):
        plans, why = redirections_of(document, empty, lambda insertion: insertion is inserted.op)
        if plans:
            return as_fix(plans)
        reasons += why[:-1]
    if reasons:
        raise Declined(reasons[0])
    return None


def _empties_behind(document: Document, use: Operand) -> Iterator[Operation]:
    facts, found = document.analysis_of(use.op).facts, [value_of(use)]
    seen = {*found}
    for value in found:
        if value.defining_op and is_empty(value.op):
            yield value.op
        earlier = [value_of(link.operand) for link in facts.sources(value) if link.equivalent]
        found += [source for source in earlier if source not in seen]
        seen.update(earlier)


def redirect(rewriter: Rewriter, plans: Sequence[Redirection]) -> None:
    """For the redirections of one `tensor.empty`."""
    empty = value_of(plans[0].use)
    takes_its_place = len(plans) == len(empty.uses) == 1
    with rewriter.together():
        for plan in sorted(plans, key=lambda plan: program_order(plan.anchor)):
            anchor = empty.op if takes_its_place and _fits_in_place(plan) else plan.anchor
            for op in plan.moved:
                if is_before(plan.anchor, op):
                    rewriter.before(plan.anchor).put(op)
            take_place(rewriter, plan, anchor, empty.name if takes_its_place else stem_of(empty, "place"))
        if not empty.uses:
            rewriter.erase(empty.op)


def _fits_in_place(plan: Redirection) -> bool:
    """Whether the new op can stand just where the old one does."""
    old = value_of(plan.use).op
    needed = (value_of(use) for use in plan.insertion.operands if use is not plan.source)
    is_plain = old.block is plan.anchor.block and plan.place.container.is_tensor
    return is_plain and all(is_available(value, old) for value in needed)


def tensor_in_memref(builder: Builder, insertion: Operation, memref: Value, type_: Type, name: str) -> Value:
    """The insertion's promise that no other tensor has this memref moves to the new one."""
    builder.rewriter.update(insertion, attributes={"restrict": None})
    return ops.to_tensor(builder, memref, type_, name, ["restrict", "writable"])


def take_place(rewriter: Rewriter, plan: Redirection, anchor: Operation, name: str) -> None:
    empty, container, place = value_of(plan.use), value_of(plan.place.container), plan.place.slice
    builder = rewriter.before(anchor, near=empty.op)
    type_ = tensor_type(plan.source if place or not container.is_tensor else container)
    own_name = name if type_ == empty.type else derived(empty, "place")
    if place:
        numbers = [[it if isinstance(it, int) else value_of(it) for it in part] for part in place]
        container = ops.take_slice(builder, container, numbers, type_, own_name)
    elif is_memref(container):
        container = tensor_in_memref(builder, plan.insertion, container, type_, own_name)
    use = plan.use.op.operands[plan.use.index]
    rewriter.set_operand(use, ops.cast(builder, container, tensor_type(empty), name))
