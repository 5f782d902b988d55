"""Bufferize.

Rewrites a module or a function from tensors to memrefs, as One-Shot Bufferize would under the options
that apply, and keeps names, comments and order. A function takes along those that it exchanges
tensors with through calls, so that both ends of each call agree.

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

from mlir_lens.analysis.bufferization import has_tensor_semantics, units_of
from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.analysis.symbol_users import ops_naming
from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.functions import called_function, has_tensor_signature, returns_of, signature_of
from mlir_lens.interfaces.options import Options
from mlir_lens.ir.nodes import Operation, walk
from mlir_lens.ir.types import TensorType, fits_in_memref
from mlir_lens.passes.signatures.callers import direct_calls, is_function, is_module
from mlir_lens.passes.signatures.change import before_cast
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.gate import require_valid
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.workspace.document import Document

# The pass frees nothing, and the other findings were there before, though only memrefs may show them.
TOLERATES = ("leak", "uninitialized-read", "out-of-bounds", "data-race", "overlapping-operands")


def applies_to(op: Operation) -> bool:
    return not op.is_root and (op.name == "func.func" or is_module(op))


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if applies_to(op) and any(map(has_tensor_semantics, op.walk())):
        options = document.choice(chunk_of(op)).options._replace(
            test_analysis_only=False, print_conflicts=False
        )
        what = f"@{op.symbol}" if is_function(op) else "this module"
        is_joint = is_function(op) and options.bufferize_function_boundaries and _shares_tensors(op)
        title = f"Bufferize {what}{' with its callers and callees' if is_joint else ''}"
        yield Offer(title, partial(_rewrite, document, op, options, is_joint))


def _tensor_calls(function: Operation) -> list[Operation]:
    return [op for op in function.walk() if op.has("CallOpInterface") and has_tensor_semantics(op)]


def _shares_tensors(function: Operation) -> bool:
    """Whether some call with tensors may have only one of its ends in the function."""
    if _tensor_calls(function):
        return True
    return has_tensor_signature(function) and any(op is not function for op in ops_naming(function))


def _connected(start: Operation) -> list[Operation]:
    """The functions that calls with tensors lead to or from."""
    found = [start]
    for function in found:
        calls = direct_calls(function) if has_tensor_signature(function) else []
        for other in [*map(unit_of, calls), *map(called_function, _tensor_calls(function))]:
            if other is None or other.name != start.name or other.parent is not start.parent:
                raise Declined(
                    f"@{function.symbol} exchanges tensors with something other than a function here."
                )
            if other not in found:
                found.append(other)
    return found


def require_storable_elements(targets: list[Operation]) -> None:
    """The pass does not check this, and leaves types that MLIR cannot read back."""
    for op in walk(targets):
        types = [value.type for value in (*op.results, *op.arguments)]
        if is_function(op):
            types += [*signature_of(op).inputs, *signature_of(op).results]
        for type_ in types:
            if isinstance(type_, TensorType) and not fits_in_memref(type_.element):
                raise Declined(f"A memref is not known to hold elements of type {type_.element.text}.")


def _rewrite(document: Document, op: Operation, options: Options, is_joint: bool, rewriter: Rewriter) -> None:
    from mlir_lens.passes.bufferize.engine import bufferize

    functions, mark = _connected(op) if is_joint else [], rewriter.mark
    require_valid(units_of(op) if is_module(op) else functions, chunk_of(op))
    require_storable_elements(functions or [op])
    try:
        bufferize(rewriter, op.block.region.op if is_joint else op, options, document.copy_op, functions)
    except Refusal as refusal:
        raise Declined(
            f"One-Shot Bufferize stops on line {refusal.op.line + 1}: {refusal.message}."
        ) from None
    if rewriter.mark == mark:
        raise Declined("One-Shot Bufferize changes nothing here under the options that apply.")
    if not is_module(op) and options.bufferize_function_boundaries:
        _require_stable_results(functions or [op], options)


def _require_stable_results(functions: list[Operation], options: Options) -> None:
    """The pass, run for the rest, drops the cast before any return and leaves the calls as they are."""
    if options.function_boundary_type_conversion != "infer-layout-map":
        return
    for function in functions:
        is_cast = any(before_cast(use) is not use for end in returns_of(function) for use in end.operands)
        if (
            is_cast
            and ops_naming(function)
            and any(map(has_tensor_semantics, function.block.region.op.walk()))
        ):
            raise Declined(
                f"One-Shot Bufferize would later change the result type of @{function.symbol} but not its "
                "calls. Bufferize the whole module."
            )
