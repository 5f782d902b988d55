"""Remove this copy.

Offered on an op that copies. It gives an op its own `linalg.fill` or `tensor.empty`, moves the late reads
in front of the write, or slices a loop's own argument where no other iteration can have changed that slice.
A fix is offered only if the edited text copies fewer bytes and One-Shot Bufferize refuses nothing new. The
title counts the copies of the function, and those of affected callers unless they are long. In a function
of more than 120 lines it counts the one copy. Either way the function and all its callers are checked when
you pick the fix.

Before:

    func.func @two(%a: tensor<4x4xf32>, %zero: f32) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
      %empty = tensor.empty() : tensor<4x4xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
      %aa = $0linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                          outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
      %aaa = linalg.matmul ins(%aa, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                           outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
      return %aa, %aaa : tensor<4x4xf32>, tensor<4x4xf32>
    }

After:

    func.func @two(%a: tensor<4x4xf32>, %zero: f32) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
      %empty = tensor.empty() : tensor<4x4xf32>
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
      %aa_empty = tensor.empty() : tensor<4x4xf32>
      %aa_zeros = linalg.fill ins(%zero : f32) outs(%aa_empty : tensor<4x4xf32>) -> tensor<4x4xf32>
      %aa = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                          outs(%aa_zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
      %aaa = linalg.matmul ins(%aa, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                           outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
      return %aa, %aaa : tensor<4x4xf32>, tensor<4x4xf32>
    }

Before:

    func.func @swap(%row: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
      %new = $0tensor.insert %x into %row[%i] : tensor<4xf32>
      %old = tensor.extract %row[%i] : tensor<4xf32>
      return %new, %old : tensor<4xf32>, f32
    }

After:

    func.func @swap(%row: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
      %old = tensor.extract %row[%i] : tensor<4xf32>
      %new = tensor.insert %x into %row[%i] : tensor<4xf32>
      return %new, %old : tensor<4xf32>, f32
    }

Before:

    func.func @halves(%all: tensor<8xf32>, %x: f32, %c0: index, %c8: index) -> tensor<8xf32> {
      %c4 = arith.constant 4 : index
      %r = scf.for %i = %c0 to %c8 step %c4 iter_args(%acc = %all) -> tensor<8xf32> {
        %half = tensor.extract_slice %all[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
        %set = $0tensor.insert %x into %half[%c0] : tensor<4xf32>
        %next = tensor.insert_slice %set into %acc[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
        scf.yield %next : tensor<8xf32>
      }
      return %r : tensor<8xf32>
    }

After:

    func.func @halves(%all: tensor<8xf32>, %x: f32, %c0: index, %c8: index) -> tensor<8xf32> {
      %c4 = arith.constant 4 : index
      %r = scf.for %i = %c0 to %c8 step %c4 iter_args(%acc = %all) -> tensor<8xf32> {
        %half = tensor.extract_slice %acc[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
        %set = tensor.insert %x into %half[%c0] : tensor<4xf32>
        %next = tensor.insert_slice %set into %acc[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
        scf.yield %next : tensor<8xf32>
      }
      return %r : tensor<8xf32>
    }
"""

from collections.abc import Callable, Iterator
from functools import partial

from mlir_lens.analysis.costs import costs_of, real_copies
from mlir_lens.interfaces.bufferization_records import Transfer
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.remove_copy.carried_slices import slice_the_argument
from mlir_lens.refactor.remove_copy.fix import Fix
from mlir_lens.refactor.remove_copy.late_reads import read_first
from mlir_lens.refactor.remove_copy.own_destinations import own_destination, own_destination_for_writer
from mlir_lens.refactor.toolkit.legibility import require_legible
from mlir_lens.refactor.toolkit.trial import Trial, is_quick_to_try, try_edits
from mlir_lens.text.display import counted
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

# Each gives `None` where it has nothing to do with the copy, and raises Declined for a near miss.
_Way = Callable[[Document, Operand], Fix | None]
_FOR_OUT_OF_PLACE: dict[str, _Way] = {
    "argument": slice_the_argument,
    "read": read_first,
    "destination": own_destination,
    "writer": own_destination_for_writer,
}
_FOR_OTHER_COPIES: dict[str, _Way] = {"argument": slice_the_argument}


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not any(use.is_tensor for use in op.operands):
        return
    copies = [cost.transfer for cost in real_copies(costs_of(document.analysis_of(op), op))]
    found: dict[str, Offer] = {}
    reasons = []
    for key, way, operand in _ways(copies):
        try:
            require_legible(op)
            if (fix := way(document, operand)) and fix.title not in found:
                found[fix.title] = _offer(document, op, fix)._replace(key=key)
        except Declined as refusal:
            reasons.append(str(refusal))
    yield from found.values()
    if copies and not found:
        is_conflict = any(copy.out_of_place for copy in copies)
        reasons.append(
            "No read can move, and no other destination would do."
            if is_conflict
            else f"{copies[0].subject.name} is copied because {copies[0].why}, and no fix applies to that."
        )
        yield Offer("Remove this copy", reason=reasons[0])


def _ways(copies: list[Transfer]) -> Iterator[tuple[str, _Way, Operand]]:
    for copy in copies:
        if isinstance(operand := copy.out_of_place or copy.subject, Operand):
            for name, way in (_FOR_OUT_OF_PLACE if copy.out_of_place else _FOR_OTHER_COPIES).items():
                yield f"{name}-{operand.index}", way, operand


def _offer(document: Document, op: Operation, fix: Fix) -> Offer:
    if is_quick_to_try(op):
        before, after = _gain(document, op, fix.edits(), thorough=False)
        gain = f"{counted(before.copies, 'copy')} → {after.copies:,}"
        gain += ", fewer bytes" if after.copies >= before.copies else ""
    elif fix.is_sure:
        gain = "1 copy → 0 here"
    else:
        raise Declined("The function is too long to try out other destinations.")
    return Offer(f"{fix.title} ({gain})", partial(_confirmed, document, op, fix))


def _gain(document: Document, op: Operation, edits: list[TextEdit], thorough: bool) -> Trial:
    trial = try_edits(document, op, edits, thorough)
    trial.require_no_new_refusal()
    if not trial.copies_fewer_bytes:
        raise Declined("The edits that would be safe here do not lead to fewer bytes copied.")
    return trial


def _confirmed(document: Document, op: Operation, fix: Fix) -> list[TextEdit]:
    edits = fix.edits()
    _gain(document, op, edits, thorough=True)
    return edits
