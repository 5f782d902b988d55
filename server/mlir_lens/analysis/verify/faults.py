"""What the verifier finds. Faults point into the tree, so they outlast edits that only move lines."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.ir.definitions import GUESSED
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.types import Type
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import label_span, name_span, own_spans, problem_span, span_of
from mlir_lens.syntax.tokens import names_in
from mlir_lens.text.display import shortened
from mlir_lens.text.positions import Span, span_on_line


class Mention(NamedTuple):
    """A symbol, alias or block name in the text of an op or of a block's label."""

    within: Operation | Block
    text: str


class Unreadable(NamedTuple):
    """Where reading an op or a block's label failed."""

    within: Operation | Block


# An op stands for its name, a block for its label, and a region for its opening brace.
Site = Operation | Operand | Value | Block | Region | Mention | Unreadable | Span


class Note(NamedTuple):
    place: Site
    message: str


class Fault(NamedTuple):
    """`op` is the statement at fault. `replacement` is the name that it probably should have."""

    op: Operation
    code: str
    message: str
    place: Site | None = None
    notes: Sequence[Note] = ()
    replacement: str = ""

    @property
    def is_error(self) -> bool:
        """The other faults may well be valid for another release of MLIR."""
        return self.code not in ("unknown-op", "unfamiliar-syntax", "outdated-op")


def shown(type_: Type | None) -> str:
    return shortened(type_.text) if type_ else "an unknown type"


def is_known(op: Operation) -> bool:
    """Whether we have both the op's ODS and a full reading of its text."""
    parsed = op.parsed
    return (
        parsed.understood
        and parsed.definition is not None
        and parsed.traits.isdisjoint(("WithoutODS", GUESSED))
    )


def locate(place: Site) -> Span:
    match place:
        case Span():
            return place
        case Operation():
            return name_span(place)
        case Operand() | Value():
            return span_of(place)
        case Region():
            return span_on_line(place.line, place.column, place.column + 1)
        case Block():
            return locate(Mention(place, place.label.name) if place.label else place.region)
        case Unreadable(Operation() as op):
            return problem_span(op.parsed, op.line, op.regions)
        case Unreadable(Block() as block):
            assert block.label
            return problem_span(block.label.parsed, label_span(block).start.line)
    return _mention_span(*place)


def _mention_span(within: Operation | Block, text: str = "") -> Span:
    if isinstance(within, Operation):
        op, spans = within, own_spans(within)
    else:
        op, spans = within.region.op, [label_span(within)]
    chunk = chunk_of(op)
    for token in names_in(chunk.lines, *spans, first_line=chunk.first_line):
        if token.text == text:
            return token.span
    return name_span(op) if within is op else spans[0]
