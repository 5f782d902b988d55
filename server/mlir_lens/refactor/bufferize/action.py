"""Bufferize.

Rewrites a module or a function from tensors to memrefs, as One-Shot Bufferize would under the options
that apply, and keeps names, comments and order. A function that is referred to from elsewhere, or that
passes tensors to others, keeps its signature, so that all calls stay valid.

Before:
    $0func.func @set(%row: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
      %new = tensor.insert %x into %row[%i] : tensor<4xf32>
      %old = tensor.extract %row[%i] : tensor<4xf32>
      return %new, %old : tensor<4xf32>, f32
    }
After:
    func.func @set(%row: memref<4xf32, strided<[?], offset: ?>>, %x: f32, %i: index) -> (memref<4xf32>, f32) {
      %new = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
      memref.copy %row, %new : memref<4xf32, strided<[?], offset: ?>> to memref<4xf32>
      memref.store %x, %new[%i] : memref<4xf32>
      %old = memref.load %row[%i] : memref<4xf32, strided<[?], offset: ?>>
      return %new, %old : memref<4xf32>, f32
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.bufferization import has_tensor_semantics
from mlir_lens.interfaces.bufferizable import Refusal
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.callers import ops_naming
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    is_function = op.name == "func.func"
    if op.is_root or not (is_function or op.name == "builtin.module"):
        return
    if any(map(has_tensor_semantics, op.walk())):
        options = document.choice(chunk_of(op)).options._replace(
            test_analysis_only=False, print_conflicts=False
        )
        what = f"@{op.symbol}" if is_function else "this module"
        if is_function and options.bufferize_function_boundaries and _shares_tensors(document, op):
            what = f"the body of {what}"
            options = options._replace(bufferize_function_boundaries=False)
        yield Offer(f"Bufferize {what}", partial(_edits, document, op, options))


def _shares_tensors(document: Document, function: Operation) -> bool:
    """Whether some call with tensors has only one of its ends in the function."""
    if any(op.has("CallOpInterface") and has_tensor_semantics(op) for op in function.walk()):
        return True
    signature = signature_of(function)
    return any(type_.is_tensor for type_ in signature.inputs + signature.results) and any(
        op is not function for op in ops_naming(document, function)
    )


def _edits(document: Document, target: Operation, options: Options) -> list[TextEdit]:
    from mlir_lens.refactor.bufferize.engine import bufferize
    from mlir_lens.refactor.bufferize.files import errors_in

    for place, message in errors_in(document, chunk_of(target)):
        if target.span.touches(place):
            raise Declined(f"Line {place.line + 1} is not valid: {message}.")
    try:
        changes = bufferize(document, target, options, document.copy_op)
    except Refusal as refusal:
        raise Declined(
            f"One-Shot Bufferize stops on line {refusal.op.line + 1}: {refusal.message}."
        ) from None
    if not changes:
        raise Declined("One-Shot Bufferize changes nothing here under the options that apply.")
    return [change.edit for change in changes]
