"""Edits the values that an `scf.for` in custom syntax carries."""

from typing import NamedTuple

from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.refactor.action import Declined, described
from mlir_lens.refactor.toolkit.editing import indentation_of, indentation_step, replace_operand
from mlir_lens.syntax.layout import operand_span, tokens, value_span
from mlir_lens.text.buffer import indentation
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


class Carried(NamedTuple):
    """One iter_arg, as text."""

    argument: str
    initial: str
    yielded: str
    type: str


def is_for(op: Operation) -> bool:
    return op.name == "scf.for" and op.shape.understood


def body_of(loop: Operation) -> Block:
    (block,) = loop.regions[0].blocks
    return block


def initial_of(argument: Value) -> Operand:
    return argument.op.segment("initArgs")[argument.index - 1]


def yielded_to(argument: Value) -> Operand:
    return argument.block.ops[-1].operands[argument.index - 1]


def require_editable(loop: Operation) -> None:
    end = body_of(loop).terminator
    for op in filter(None, (loop, end)):
        if op.shape.generic:
            raise Declined(f"{described(op, True)} is in generic form.")
    if len(end.operands if end else ()) != len(loop.results) or (end and end.name != "scf.yield"):
        raise Declined("The loop does not yield one value for each of its results.")


def append_iter_arg(document: Document, loop: Operation, carried: Carried) -> list[TextEdit]:
    """All but the name of the new result."""
    return [*_extend_header(document, loop, carried), *_extend_yield(document, loop, carried)]


def replace_iter_arg(argument: Value, carried: Carried) -> list[TextEdit]:
    """Carry something else in the place of `argument`. Its uses, and the result's, are left to the caller."""
    number, yielded = argument.index - 1, yielded_to(argument)
    return [
        TextEdit(value_span(argument), carried.argument),
        *replace_operand(initial_of(argument), carried.initial),
        *replace_operand(yielded, carried.yielded),
        *(TextEdit(_type_spans(op)[number], carried.type) for op in (argument.op, yielded.op)),
    ]


def _type_spans(op: Operation) -> list[Span]:
    return [span for kind, span in tokens(op) if kind == "type"]


def _extend_header(document: Document, loop: Operation, carried: Carried) -> list[TextEdit]:
    assignment = f"{carried.argument} = {carried.initial}"
    spans = [span for _, span in tokens(loop)]
    if not loop.results:
        start = end = operand_span(loop.operand("step")).end
        # `iter_args() -> ()` is valid, and goes.
        following = [span for span in spans if span.start >= start]
        if document.buffer.slice(following[0]) == "iter_args":
            end = following[5].end
        return [TextEdit(Span(start, end), f" iter_args({assignment}) -> ({carried.type})")]
    last_type = _type_spans(loop)[len(loop.results) - 1]
    is_bare = document.buffer.slice(spans[spans.index(last_type) - 1]) == "->"
    return [
        insert(operand_span(loop.operands[-1]).end, f", {assignment}"),
        *([insert(last_type.start, "(")] if is_bare else []),
        insert(last_type.end, f", {carried.type}" + ")" * is_bare),
    ]


def _extend_yield(document: Document, loop: Operation, carried: Carried) -> list[TextEdit]:
    end = body_of(loop).terminator
    if end is None:
        return [_before_closing_brace(document, loop, f"scf.yield {carried.yielded} : {carried.type}")]
    if not end.operands:
        *_, last = (span for kind, span in tokens(end) if kind != "location")
        return [insert(last.end, f" {carried.yielded} : {carried.type}")]
    return [
        insert(operand_span(end.operands[-1]).end, f", {carried.yielded}"),
        insert(_type_spans(end)[-1].end, f", {carried.type}"),
    ]


def _before_closing_brace(document: Document, loop: Operation, statement: str) -> TextEdit:
    """Not placed by the last op, which the same edit may take away."""
    line, after = loop.regions[0].span.end
    before = document.buffer.lines[line][: after - 1]
    if before != indentation(before):
        return insert(Position(line, after - 1), f"{'' if before[-1].isspace() else ' '}{statement} ")
    indent = indentation_of(document, loop) + indentation_step(document, loop)
    return insert(Position(line, 0), indent + statement + document.buffer.line_end)
