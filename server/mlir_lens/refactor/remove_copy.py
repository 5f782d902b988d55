"""Remove this copy.

Offered on an op that copies, once for each way that removes the copy. It gives an op its own `linalg.fill` or
`tensor.empty`, moves the late reads in front of the write, slices a loop's own argument where no other
iteration can have changed that slice, or eliminates the `tensor.empty` in which an inserted tensor is
computed. It also computes a tensor straight into the slice, the middle of the pad or the part of the concat
that it is copied to, through any reshapes.

A fix is made only if the function and its callers then copy fewer bytes, and the title counts their
copies. In a function of more than 120 lines it counts the one copy, and the rest is checked when you pick it.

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

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mlir_lens.analysis.costs import Cost, costs_of, real_copies
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.interfaces.bufferization_records import Transfer
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.passes.copies.carried_slices import slice_the_argument
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.copies.late_reads import read_first
from mlir_lens.passes.copies.own_destinations import own_destination, own_destination_for_writer
from mlir_lens.passes.copies.redirection import compute_in_place
from mlir_lens.passes.optimize.copy_fixes import (
    compute_all_in_place,
    compute_in_enclosure,
    compute_last_in_place,
)
from mlir_lens.refactor.action import Bulk, Offer
from mlir_lens.refactor.catalog import is_quick_to_try
from mlir_lens.refactor.gate import with_callers
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import counted
from mlir_lens.workspace.document import Document

HAS_BULK_OFFERS = True

# Each gives `None` where it has nothing to do with the copy, and raises Declined for a near miss.
_Way = Callable[[Document, Operand], Fix | None]
_FOR_OUT_OF_PLACE: dict[str, _Way] = {
    "argument": slice_the_argument,
    "read": read_first,
    "destination": own_destination,
    "writer": own_destination_for_writer,
}
_FOR_OTHER_COPIES: dict[str, _Way] = {
    "argument": slice_the_argument,
    "empty": compute_in_place,
    "all": compute_all_in_place,
    "last": compute_last_in_place,
    "enclosure": compute_in_enclosure,
}
_SAME_AS: dict[_Way, str] = {compute_in_place: "refactor.rewrite.eliminateEmpty"}
_NO_GAIN = "The edits that would be safe here do not lead to fewer bytes copied."


def applies_to(op: Operation) -> bool:
    return op.parsed.understood and any(use.is_tensor for use in op.operands)


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    copies = [cost.transfer for cost in _copies_at(document, op)] if applies_to(op) else []
    titles, reasons = set(), []
    for key, way, operand in _ways(copies):
        try:
            if (fix := way(document, operand)) and fix.title not in titles:
                offer = _offer(document, op, fix)._replace(key=key, same_as=_SAME_AS.get(way, ""))
                titles.add(fix.title)
                yield offer
        except Declined as refusal:
            reasons.append(str(refusal))
    if copies and not titles:
        is_conflict = any(copy.out_of_place for copy in copies)
        reasons.append(
            "No read can move, and no other destination would do."
            if is_conflict
            else f"{copies[0].subject.name} is copied because {copies[0].why}, and no fix applies to that."
        )
        yield Offer("Remove this copy", reason=reasons[0])


def _copies_at(document: Document, op: Operation) -> list[Cost]:
    return real_copies(costs_of(document.analysis_of(op), op))


def _ways(copies: list[Transfer]) -> Iterator[tuple[str, _Way, Operand]]:
    for copy in copies:
        if isinstance(operand := copy.out_of_place or copy.subject, Operand):
            for name, way in (_FOR_OUT_OF_PLACE if copy.out_of_place else _FOR_OTHER_COPIES).items():
                yield f"{name}-{operand.index}", way, operand


def _offer(document: Document, op: Operation, fix: Fix) -> Offer:
    if not fix.is_sure and not is_quick_to_try(op):
        raise Declined("The function is too long to try out other destinations.")
    before = _bytes(_copies_at(document, op))

    def shortfall() -> str:
        return "" if _bytes(_copies_at(document, op)) < before else _NO_GAIN

    return Offer(
        fix.title if is_quick_to_try(op) else f"{fix.title} (1 copy → 0 here)",
        partial(_measured, document, op, fix),
        is_tried=True,
        bulk=Bulk(fix.rewrite, fix.rests_on, None if fix.cannot_backfire else shortfall)
        if fix.is_sure
        else None,
    )


def _bytes(copies: Sequence[Cost]) -> Counter[object]:
    """By what multiplies them: named sizes, an unknown element width, an unknown trip count."""
    totals: Counter[object] = Counter()
    for cost in copies:
        totals[cost.size.factors, cost.size.in_bytes, cost.repetition.in_unknown_loop] += cost.known_bytes
    return totals


def _measured(document: Document, op: Operation, fix: Fix, rewriter: Rewriter) -> str:
    """Callers count only if they see a difference."""
    unit, mark = unit_of(op), rewriter.mark

    def copies_in(units: Sequence[Operation]) -> list[Cost]:
        return [cost for it in units for cost in real_copies(document.analysis_of(it).survey(it, costs_of))]

    def seen_by_callers() -> object:
        callee = document.analysis_of(unit).as_callee(unit) if unit.has("FunctionOpInterface") else None
        return callee and callee._replace(assumed=None)

    units = [unit] if unit.has("IsolatedFromAbove") else [it for it in unit.block.ops if it.name]
    before, seen = copies_in(units), seen_by_callers()
    fix.rewrite(rewriter)
    if seen != seen_by_callers() and (units := with_callers(units))[1:]:
        with rewriter.as_it_was(mark):
            before = copies_in(units)
    after = copies_in([it for it in units if not rewriter.is_erased(it)])
    if not _bytes(after) < _bytes(before):
        raise Declined(_NO_GAIN)
    fewer = ", fewer bytes" if len(after) >= len(before) else ""
    return f"{fix.title} ({counted(len(before), 'copy')} → {len(after):,}{fewer})"
