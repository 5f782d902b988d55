"""Gives an op a destination that it shares with no other: a new `tensor.empty`, filled if it has to be."""

from functools import partial

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.conflicts import Conflict
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.interfaces.standard_models import View
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, ElementsAttr, TypedAttr
from mlir_lens.ir.nodes import Operand, Value
from mlir_lens.ir.types import FloatType, IntegerType
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.empties import is_empty
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.names import derived, stem_of
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.syntax.lexical import pattern
from mlir_lens.workspace.document import Document

_ONE_NUMBER = pattern(r"-?\d[\w.+-]{0,40}")


def own_destination(document: Document, operand: Operand) -> Fix | None:
    """For the op whose operand is copied."""
    return _fix(document, operand, "this op", is_sure=True)


def own_destination_for_writer(document: Document, operand: Operand) -> Fix | None:
    """For the other op, whose write is the reason for the copy."""
    cause = document.analysis_of(operand.op).decisions.cause(operand)
    if not isinstance(cause, Conflict) or cause.write.op is operand.op:
        return None
    return _fix(document, cause.write, described(cause.write.op), is_sure=False)


def _fix(document: Document, destination: Operand, whom: str, is_sure: bool) -> Fix | None:
    analysis, value = document.analysis_of(destination.op), value_of(destination)
    access, type_ = analysis.facts.access(destination), tensor_type(destination)
    # A pinned destination is a promise of where the data goes, and an encoding may change what a fill means.
    if not analysis.facts.model(destination.op) or not access.writes or not access.links or access.pinned:
        return None
    is_overwritten = _is_overwritten(analysis, destination)
    filler = None if is_overwritten else filler_of(value)
    if type_.encoding or not (filler or is_overwritten):
        return None
    if (buffer := analysis.types.known(value)) is None or buffer.space:
        raise Declined(f"A new tensor might not be in the memory space of {value.name}.")
    title = f"Give {whom} its own {'linalg.fill' if filler else 'tensor.empty'}"
    return Fix(title, partial(_rewrite, destination, filler), is_sure, cannot_backfire=is_sure)


def _is_overwritten(analysis: Bufferization, destination: Operand) -> bool:
    """Whether each element is written and none is read."""
    op = destination.op
    if not op.has("LinalgStructuredInterface") or analysis.facts.access(destination).reads:
        return False
    maps = op.attributes.get("indexing_maps")
    if not isinstance(maps, ArrayAttr):
        return "dimensions" not in op.attributes or not op.regions
    own = maps.items[destination.index]
    return (
        isinstance(own, AffineMapAttr)
        and len(own.results) == own.dims
        and (set(own.results) == set(map(Dim, range(own.dims))))
    )


def filler_of(value: Value) -> Value | ElementsAttr | None:
    """What every element is: the scalar of a fill, or a constant of one number."""
    seen, element = set(), tensor_type(value).element
    while value.defining_op and value not in seen and isinstance(value.op.interface(Bufferizable), View):
        seen.add(value)
        value = value_of(value.op.operands[0])
        if tensor_type(value).element != element:
            return None
    op = value.defining_op
    if op and op.has("LinalgFillOpInterface"):
        return op.operands[0].value
    stated = op.attributes.get("value") if op and op.has("ConstantLike") else None
    if not isinstance(stated, ElementsAttr) or stated.keyword != "dense":
        return None
    is_plain = isinstance(element, FloatType) or (isinstance(element, IntegerType) and element.text[0] == "i")
    return stated if is_plain and _ONE_NUMBER.fullmatch(stated.body) else None


def _rewrite(destination: Operand, filler: Value | ElementsAttr | None, rewriter: Rewriter) -> None:
    op, value, type_ = destination.op, value_of(destination), tensor_type(destination)
    builder, owner = rewriter.before(host_of(op), near=op), next(iter(op.results), None)
    with rewriter.together():
        sizes = []
        for dimension in (number for number, size in enumerate(type_.shape) if size is None):
            size = IndexValues().size(value, dimension)
            if isinstance(size, tuple):
                sizes.append(ops.dim(builder, *size, derived(owner, "size")))
            else:
                sizes.append(ops.index(builder, size) if isinstance(size, int) else value_of(size))
        own = ops.empty(builder, type_, sizes, derived(owner, "empty"))
        if isinstance(filler, ElementsAttr):
            filler = ops.constant(builder, TypedAttr(filler.body, type_.element), derived(owner, "start"))
        if filler:
            own = ops.fill(builder, filler, own, derived(owner, stem_of(value, "init")))
        rewriter.set_operand(destination, own)
        _erase_if_spent(rewriter, value)


def _erase_if_spent(rewriter: Rewriter, value: Value) -> None:
    """A fill and the `tensor.empty` under it, if nothing uses them any more."""
    op = value.defining_op
    if op and not value.uses and (op.has("LinalgFillOpInterface") or is_empty(op)):
        rewriter.erase(op)
        if not is_empty(op):
            _erase_if_spent(rewriter, value_of(op.operands[1]))
