"""Eliminate a tensor.empty.

Computes straight into the place that the result is bound for: the slice of a `tensor.insert_slice` or
`tensor.parallel_insert_slice`, or the destination of a `bufferization.materialize_in_destination` or
`linalg.copy`. Pure ops that give the place, or the tensor that holds it, move up if they have to. It is
declined if the insertion runs less often than the computation, if a memref destination may be used before
the result is due there, or if a materialization could then no longer be done in place.

Before:

    func.func @pad(%row: tensor<8xf32>, %zero: f32, %at: index) -> tensor<8xf32> {
      %part = $0tensor.empty() : tensor<2xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
      %padded = tensor.insert_slice %zeros into %row[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
      return %padded : tensor<8xf32>
    }

After:

    func.func @pad(%row: tensor<8xf32>, %zero: f32, %at: index) -> tensor<8xf32> {
      %part = tensor.extract_slice %row[%at] [2] [1] : tensor<8xf32> to tensor<2xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
      %padded = tensor.insert_slice %zeros into %row[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
      return %padded : tensor<8xf32>
    }
"""

from collections.abc import Iterator, Sequence
from functools import partial

from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.ir.dominance import is_available
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.eliminate_empty.destinations import Redirection, redirections_of
from mlir_lens.refactor.toolkit.editing import (
    comments_within,
    insert_before,
    remove,
    remove_span,
    replace_operand,
)
from mlir_lens.refactor.toolkit.empties import is_empty
from mlir_lens.refactor.toolkit.motion import Motion
from mlir_lens.refactor.toolkit.names import stem_of
from mlir_lens.refactor.toolkit.statements import written_type
from mlir_lens.syntax.layout import tokens
from mlir_lens.syntax.pieces import location_of
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not is_empty(op):
        return
    plans, reasons = redirections_of(document, op)
    title = f"Eliminate {op.results[0].name or 'this tensor.empty'}"
    if plans:
        places = dict.fromkeys(plan.place.container.name for plan in plans)
        title += f" by computing into {', '.join(places)}"
        yield Offer(title, partial(elimination_edits, document, plans), joins_tensors=True)
    else:
        yield Offer(title, reason=reasons[0])


def elimination_edits(document: Document, plans: Sequence[Redirection]) -> list[TextEdit]:
    """For the redirections of one `tensor.empty`."""
    empty = value_of(plans[0].use)
    motion, edits, taken = Motion(document, empty.op), [], set[Operation]()
    is_spent = len(plans) == len(empty.uses)
    stands_in = False
    for plan in sorted(plans, key=lambda plan: plan.anchor.span.start):
        moved = [motion.take_to(op, plan.anchor.block.region) for op in plan.moved if op not in taken]
        taken.update(plan.moved)
        name = empty.name if is_spent and not plans[1:] else motion.names.fresh(stem_of(empty, "place"))
        name, statements = _destination(motion, plan, name)
        stands_in = name == empty.name and len(statements) == 1 and _fits_in_place(document, plan)
        if stands_in:
            edits.append(TextEdit(empty.op.span, statements[0]))
        elif moved or statements:
            edits.append(insert_before(document, plan.anchor, [*moved, *statements]))
        if name != empty.name:
            edits += replace_operand(plan.use, name)
        if is_memref(plan.place.container):
            # The promise that no other tensor has this memref moves to the new one.
            words = (span for _, span in tokens(plan.insertion) if document.buffer.slice(span) == "restrict")
            edits.append(remove_span(document, next(words)))
    if is_spent and not stands_in:
        edits.append(remove(document, empty.op))
    return motion.edits(edits)


def _fits_in_place(document: Document, plan: Redirection) -> bool:
    """Whether the new op can stand just where the old one does."""
    old = value_of(plan.use).op
    needed = (value_of(use) for use in plan.insertion.operands if use is not plan.source)
    return (
        old.block is plan.anchor.block
        and not comments_within(document, old.span)
        and all(is_available(value, old) for value in needed)
    )


def _destination(motion: Motion, plan: Redirection, name: str) -> tuple[str, list[str]]:
    """What the use says from now on, and the statements that define it."""
    document, empty = motion.document, value_of(plan.use)
    container, place = value_of(plan.place.container), plan.place.slice
    current, whole = motion.name_of(container), written_type(document, container)
    given = value_of(plan.source) if place or not container.is_tensor else container
    part, steps = written_type(document, given), []
    if place:
        lists = (
            [str(n) if isinstance(n, int) else motion.name_of(value_of(n)) for n in row] for row in place
        )
        where = " ".join(f"[{', '.join(items)}]" for items in lists)
        steps.append(f"tensor.extract_slice {current}{where} : {whole} to {part}")
    elif not container.is_tensor:
        steps.append(f"bufferization.to_tensor {current} restrict writable : {whole} to {part}")
    statements = []
    if tensor_type(given) != empty.type:
        if steps:
            current = motion.names.derived(empty, "place")
            statements.append(f"{current} = {steps.pop()}")
        steps.append(f"tensor.cast {current} : {part} to {written_type(document, empty)}")
    statements += [f"{name} = {step}" for step in steps]
    return name if statements else current, [text + location_of(empty.op) for text in statements]
