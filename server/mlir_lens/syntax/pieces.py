"""An op's own text cut into pieces, so that it can be written again with other names and types."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.types import FunctionType
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.cursor import Cursor, Token, TokenKind
from mlir_lens.syntax.layout import label_tokens, tokens
from mlir_lens.syntax.templates import LONGEST_LINE, SIMPLE_LOCATION
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.positions import Position, Span


class Piece(NamedTuple):
    """A token, or the `gap` of blanks and comments between two. A region has no text.

    `number` is the slot of an SSA name, and counts the tensor types, whose kind is `tensor`.
    """

    kind: TokenKind | Literal["gap", "tensor"]
    text: str
    number: int = 0


Pieces = Sequence[Piece]
Reshaping = Callable[[Operation, Pieces], Pieces]
NAME_KINDS = ("result", "use", "argument")


class _Reading(NamedTuple):
    pieces: Pieces
    gap: str
    location: str
    reshaped: dict[Reshaping, Pieces]


def pieces_of(op: Operation, reshape: Reshaping | None = None) -> Pieces:
    """All but the op's location. What `reshape` makes of them is kept for all ops of that shape."""
    reading = _reading(op)
    if reshape is None:
        return reading.pieces
    if reshape not in reading.reshaped:
        reading.reshaped[reshape] = reshape(op, reading.pieces)
    return reading.reshaped[reshape]


def location_of(op: Operation, as_placed: bool = False) -> str:
    """`loc(…)` after a blank, or after what stands before it in the op. Empty if there is none."""
    _, gap, location, _ = _reading(op)
    if location and SIMPLE_LOCATION.fullmatch(location):
        # Ops that differ only in such a location share their shape.
        chunk = chunk_of(op)
        line = chunk.lines[chunk.reader.row_of(op) + op.height]
        location = [*SIMPLE_LOCATION.finditer(line, 0, op.end_column)][-1][0]
    return location and (gap if as_placed else " ") + location


def label_pieces(block: Block) -> Pieces:
    chunk = chunk_of(block.region.op)
    return _numbered(_cut_up(label_tokens(block), _text_in(chunk)), chunk.reader.terms)


def _reading(op: Operation) -> _Reading:
    known: _Reading | None = op.shape.derived.get(_Reading)
    if known:
        return known
    chunk = chunk_of(op)
    pieces, gap, location = _cut_up(tokens(op), _text_in(chunk)), "", ""
    if pieces[-1].kind == "location":
        is_apart = pieces[-2].kind == "gap"
        location = pieces.pop().text
        gap = pieces.pop().text if is_apart else ""
    terms = chunk.reader.terms
    last = max((index for index, piece in enumerate(pieces) if piece.kind == "type"), default=None)
    if last is not None and not (op.has("FunctionOpInterface") and not op.shape.generic):
        pieces[last : last + 1] = _split_signature(pieces[last], terms)
    reading = _Reading(_numbered(pieces, terms), gap, location, {})
    if all(len(piece.text) <= LONGEST_LINE for piece in pieces):
        text = "".join([piece.text for piece in pieces]) + gap + location[1:]
        if not SIMPLE_LOCATION.search(text):
            op.shape.derived[_Reading] = reading
    return reading


def _text_in(chunk: Chunk) -> Callable[[Span], str]:
    buffer, shift = TextBuffer(""), chunk.first_line
    buffer.lines = chunk.lines
    return lambda span: buffer.slice(Span(*(Position(line - shift, column) for line, column in span)))


def _cut_up(found: Sequence[Token], text_of: Callable[[Span], str]) -> list[Piece]:
    pieces, done = [], found[0].span.start
    for kind, span in found:
        if done < span.start:
            pieces.append(Piece("gap", text_of(Span(done, span.start))))
        pieces.append(Piece(kind, "" if kind == "region" else text_of(span)))
        done = span.end
    return pieces


def _split_signature(piece: Piece, terms: Terms) -> list[Piece]:
    """The types within a function type, which is one token."""
    type_ = terms.type(piece.text)
    if not isinstance(type_, FunctionType):
        return [piece]
    buffer = TextBuffer(piece.text if piece.text[0] == "(" else type_.text)
    cursor = Cursor(buffer.lines, 0, 0, len(buffer.lines), terms)
    cursor.tokens = []
    cursor.delimited("()", cursor.type)
    cursor.optional_arrow_types()
    return _cut_up(cursor.tokens, buffer.slice)


def _numbered(pieces: list[Piece], terms: Terms) -> Pieces:
    names = tensors = 0
    for index, (kind, text, _) in enumerate(pieces):
        if kind in NAME_KINDS:
            pieces[index], names = Piece(kind, text, names), names + 1
        elif kind == "type" and terms.type(text).is_tensor:
            pieces[index], tensors = Piece("tensor", text, tensors), tensors + 1
    return pieces


def find(pieces: Pieces, text: str, start: int = 0) -> int:
    return next(index for index in range(start, len(pieces)) if pieces[index].text == text)


def find_kind(pieces: Pieces, kind: str) -> list[int]:
    return [index for index, piece in enumerate(pieces) if piece.kind == kind]


def comments_among(pieces: Pieces) -> list[Piece]:
    return [piece for piece in pieces if piece.kind == "gap" and "//" in piece.text]


def without(pieces: Pieces, start: int, stop: int) -> Pieces:
    """Takes the blanks and the comma before them out too. Comments stay."""
    while start and (pieces[start - 1].kind == "gap" or pieces[start - 1].text == ","):
        start -= 1
    return [*pieces[:start], *comments_among(pieces[start:stop]), *pieces[stop:]]


def without_rest_of_list(pieces: Pieces, first: int) -> Pieces:
    return without(pieces, first, find(pieces, ")", first))


def without_results(op: Operation, pieces: Pieces) -> Pieces:
    """No names before the op's, and no types after its last arrow."""
    arrows = [index for index, piece in enumerate(pieces) if piece.text == "->"]
    if arrows:
        last = next(index for index in range(arrows[-1] + 1, len(pieces)) if pieces[index].kind != "gap")
        stop = 1 + (find(pieces, ")", last) if pieces[last].text == "(" else last)
        rest = len(pieces) - stop
        pieces = [*without(pieces, arrows[-1], stop)]
        if op.shape.generic:
            pieces.insert(len(pieces) - rest, Piece("other", " -> ()"))
    return without(pieces, 0, find_kind(pieces, "name")[0])
