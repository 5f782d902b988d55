"""Turn results into out-params.

The caller allocates each memref or tensor result and passes it as a new last argument. Its dynamic sizes have
to follow from the arguments by ops that cannot fail, which the caller then repeats. A memref result has to be
a new heap buffer that no other result shares. The out-param takes the place of its allocation, also through a
reshape, and the alignment moves to the callers. Where several allocations are live at once, each return copies
one and frees it; the title says so, and the copy-op setting chooses `memref.copy` or `linalg.copy`. Result
attributes move to the argument. A tensor result stays, and is materialized in the new argument, which needs a
function with one return; eliminating its `tensor.empty` then saves the copy. Every use of the function has to
be a direct call. The variant `attribute` marks the argument `{bufferize.result}`. `all` and `all-attribute`
convert every function of the module that can be, and `private` only those that no other module can call.

Before:

    $0func.func private @filled(%n: index, %x: f32) -> memref<?xf32> {
      %buffer = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32>
      linalg.fill ins(%x : f32) outs(%buffer : memref<?xf32>)
      return %buffer : memref<?xf32>
    }
    func.func @caller(%size: index, %one: f32) {
      %ones = call @filled(%size, %one) : (index, f32) -> memref<?xf32>
      memref.dealloc %ones : memref<?xf32>
      return
    }

After:

    func.func private @filled(%n: index, %x: f32, %buffer: memref<?xf32>) {
      linalg.fill ins(%x : f32) outs(%buffer : memref<?xf32>)
      return
    }
    func.func @caller(%size: index, %one: f32) {
      %ones = memref.alloc(%size) {alignment = 64 : i64} : memref<?xf32>
      call @filled(%size, %one, %ones) : (index, f32, memref<?xf32>) -> ()
      memref.dealloc %ones : memref<?xf32>
      return
    }

Before:

    $0func.func private @splat(%x: f32) -> tensor<4xf32> {
      %t = tensor.splat %x : tensor<4xf32>
      return %t : tensor<4xf32>
    }
    func.func @caller(%one: f32) -> tensor<4xf32> {
      %ones = call @splat(%one) : (f32) -> tensor<4xf32>
      return %ones : tensor<4xf32>
    }

After:

    func.func private @splat(%x: f32, %out: tensor<4xf32>) -> tensor<4xf32> {
      %t = tensor.splat %x : tensor<4xf32>
      %result = bufferization.materialize_in_destination %t in %out : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      return %result : tensor<4xf32>
    }
    func.func @caller(%one: f32) -> tensor<4xf32> {
      %ones_out = tensor.empty() : tensor<4xf32>
      %ones = call @splat(%one, %ones_out) : (f32, tensor<4xf32>) -> tensor<4xf32>
      return %ones : tensor<4xf32>
    }
"""  # noqa: E501

from collections.abc import Iterator
from functools import partial

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.interfaces.functions import is_public, signature_of
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.out_params.conversion import RESULT_MARK, convert
from mlir_lens.passes.out_params.plans import convertible_results, plan_for
from mlir_lens.passes.signatures.callers import is_function, is_module, signature_note
from mlir_lens.pausing import checkpoint
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.batch import apply_at_each, callees_first
from mlir_lens.refactor.catalog import flaw_around
from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.display import counted
from mlir_lens.workspace.document import Document

_KIND = "refactor.rewrite.outParams"
_ALL = "Turn the results of all functions into out-params"
_MARKED = f" marked {{{RESULT_MARK}}}"


def _is_candidate(op: Operation) -> bool:
    return is_function(op) and bool(convertible_results(op))


def applies_to(op: Operation) -> bool:
    return _is_candidate(op) or is_module(op)


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if _is_candidate(op):
        yield from _for_function(document, op)
    elif is_module(op):
        reason = ""
        for function in _candidates(op):
            try:
                if flaw := flaw_around(function):
                    raise Declined(flaw)
                plan_for(document, function)
            except Declined as refusal:
                reason = reason or str(refusal)
            else:
                yield from _for_module(document, op)
                return
        if reason:
            yield Offer(_ALL, reason=reason, key="all")


def _candidates(module: Operation) -> Iterator[Operation]:
    for unit in units_of(module):
        checkpoint()
        if _is_candidate(unit):
            yield unit


def _title(function: Operation, count: int) -> str:
    total, name = len(signature_of(function).results), f"@{function.symbol}"
    if count == 1:
        return f"Turn {'the' if total == 1 else 'one'} result of {name} into an out-param"
    return f"Turn {'the' if total == count else count} results of {name} into out-params"


def _for_function(document: Document, function: Operation) -> Iterator[Offer]:
    try:
        plan = plan_for(document, function)
    except Declined as refusal:
        yield Offer(_title(function, len(convertible_results(function))), reason=str(refusal))
        return
    title, copies = _title(function, len(plan.out_params)), sum(out.is_copied for out in plan.out_params)
    note = (f", with {counted(copies, 'copy')}" if copies else "") + signature_note(function)
    for key, mark in (("", ""), ("attribute", _MARKED)):
        rewrite = partial(convert, plan=plan, copy_op=document.copy_op, is_marked=bool(mark))
        yield Offer(title + mark + note, rewrite, key=key)
    module = function.block.region.op
    if any(other is not function for other in _candidates(module)):
        yield from _for_module(document, module)


def _for_module(document: Document, module: Operation) -> Iterator[Offer]:
    def rewrite(key: str, spares_public: bool, rewriter: Rewriter) -> None:
        functions = [it for it in _candidates(module) if not (spares_public and is_public(it))]
        apply_at_each(Gate(document, rewriter), callees_first(functions), _KIND, key)

    note = " (changes their signatures)"
    yield Offer(_ALL + note, partial(rewrite, "", False), key="all")
    yield Offer(_ALL + _MARKED + note, partial(rewrite, "attribute", False), key="all-attribute")
    if not all(map(is_public, _candidates(module))):
        yield Offer(
            "Turn the results of all private functions into out-params",
            partial(rewrite, "", True),
            key="private",
        )
