"""Gives an op a destination that it shares with no other: a new `tensor.empty`, filled if it has to be."""

from collections.abc import Container, Iterator
from functools import partial

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.index_values import IndexValues
from mlir_lens.analysis.one_shot.conflicts import Conflict
from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.required import tensor_type, value_of
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.interfaces.standard_models import View
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, ElementsAttr
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import FloatType, IntegerType
from mlir_lens.refactor.action import Declined, described
from mlir_lens.refactor.remove_copy.fix import Fix
from mlir_lens.refactor.toolkit.editing import insert_before, remove, replace_operand
from mlir_lens.refactor.toolkit.empties import is_empty
from mlir_lens.refactor.toolkit.names import Names, stem_of
from mlir_lens.refactor.toolkit.statements import written_type
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.pieces import location_of
from mlir_lens.text.edits import TextEdit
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
    filler = None if is_overwritten else _filler(value)
    if type_.encoding or not (filler or is_overwritten):
        return None
    if (buffer := analysis.types.known(value)) is None or buffer.space:
        raise Declined(f"A new tensor might not be in the memory space of {value.name}.")
    title = f"Give {whom} its own {'linalg.fill' if filler else 'tensor.empty'}"
    return Fix(title, partial(_edits, document, destination, filler), is_sure)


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


def _filler(value: Value) -> Operand | ElementsAttr | None:
    """What every element is: the scalar of a fill, or a constant of one number."""
    seen, element = set(), tensor_type(value).element
    while value.defining_op and value not in seen and isinstance(value.op.interface(Bufferizable), View):
        seen.add(value)
        value = value_of(value.op.operands[0])
        if tensor_type(value).element != element:
            return None
    op = value.defining_op
    if op and op.has("LinalgFillOpInterface"):
        return op.operands[0]
    stated = op.attributes.get("value") if op and op.has("ConstantLike") else None
    if not isinstance(stated, ElementsAttr) or stated.keyword != "dense":
        return None
    is_plain = isinstance(element, FloatType) or (isinstance(element, IntegerType) and element.text[0] == "i")
    return stated if is_plain and _ONE_NUMBER.fullmatch(stated.body) else None


def _edits(document: Document, destination: Operand, filler: Operand | ElementsAttr | None) -> list[TextEdit]:
    op, value, names = destination.op, value_of(destination), Names(destination.op)
    type_, owner = written_type(document, value), next(iter(op.results), None)
    statements: list[str] = []

    def define(name: str, text: str) -> str:
        statements.append(f"{name} = {text}{location_of(op)}")
        return name

    sizes, measured = [], set()
    for dimension in (number for number, size in enumerate(tensor_type(value).shape) if size is None):
        size = IndexValues().size(value, dimension)
        if isinstance(size, Operand):
            sizes.append(size.name)
        elif isinstance(size, int):
            sizes.append(define(names.fresh(f"c{size}"), f"arith.constant {size} : index"))
        else:
            number = define(names.fresh(f"c{size[1]}"), f"arith.constant {size[1]} : index")
            measured.add(size[0])
            query = f"tensor.dim {size[0].name}, {number} : {written_type(document, size[0])}"
            sizes.append(define(names.derived(owner, "size"), query))
    name = define(names.derived(owner, "empty"), f"tensor.empty({', '.join(sizes)}) : {type_}")
    if filler:
        if isinstance(filler, Operand):
            scalar = f"{filler.name} : {written_type(document, value_of(filler))}"
        else:
            element = tensor_type(value).element.text
            number = define(names.derived(owner, "start"), f"arith.constant {filler.body} : {element}")
            scalar = f"{number} : {element}"
        fill = f"linalg.fill ins({scalar}) outs({name} : {type_}) -> {type_}"
        name = define(names.derived(owner, stem_of(value, "init")), fill)
    spent = [remove(document, old) for old in _spent(destination, measured)]
    return [insert_before(document, host_of(op), statements), *replace_operand(destination, name), *spent]


def _spent(use: Operand, kept: Container[Value]) -> Iterator[Operation]:
    """The fill and the `tensor.empty` under it, if they served this use alone."""
    value = value_of(use)
    op = value.defining_op
    if op is None or value.uses != [use] or value in kept:
        return
    if op.has("LinalgFillOpInterface"):
        yield op
        yield from _spent(op.operands[1], kept)
    elif is_empty(op):
        yield op
