"""An op's own text with holes for its SSA names and regions. Ops that read alike share one form."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.parsed import Parsed
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.cursor import Cursor, Part, PartKind
from mlir_lens.syntax.layout import label_tokens, tokens
from mlir_lens.syntax.parser import OpParser
from mlir_lens.syntax.statements import read_statement
from mlir_lens.syntax.templates import LONGEST_LINE, SIMPLE_LOCATION
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.buffer import TextBuffer, indentation
from mlir_lens.text.positions import Position, Span

REGION = "{}"
_NAME_KINDS = ("result", "use", "argument")


class Piece(NamedTuple):
    """A token, or the `gap` of blanks and comments between two.

    `number` tells which operand, result group or region argument an SSA name stands for.
    """

    kind: PartKind | Literal["gap"]
    text: str
    number: int = -1


Pieces = Sequence[Piece]


class Form:
    """`head` has the result names and `pieces` the rest, but for the location.

    `indent` is that of the line on which the text was written, to which its further lines are relative.
    """

    __slots__ = ("_fragments", "head", "indent", "parsed", "pieces")

    def __init__(self, head: Pieces, pieces: Pieces, parsed: Parsed, indent: str = "") -> None:
        self.head = head
        self.pieces = pieces
        self.parsed = parsed
        self.indent = indent
        self._fragments: list[list[str | int]] | None = None

    def with_pieces(self, pieces: Pieces, parsed: Parsed) -> "Form":
        return Form(self.head, pieces, parsed, self.indent)

    def filled(self, names: Sequence[str]) -> list[str]:
        """The text around each region. `names` has those of the operands and then of the arguments."""
        if self._fragments is None:
            self._fragments = _fragments(self.pieces, len(self.parsed.operands))
        return [
            "".join([it if isinstance(it, str) else names[it] for it in part]) for part in self._fragments
        ]


def _fragments(pieces: Pieces, operand_count: int) -> list[list[str | int]]:
    parts: list[list[str | int]] = [[]]
    for kind, text, number in pieces:
        part = parts[-1]
        if kind == "region":
            parts.append([])
        elif number >= 0:
            part.append(number + operand_count * (kind == "argument"))
        elif part and isinstance(part[-1], str) and len(part[-1]) + len(text) < LONGEST_LINE:
            part[-1] += text
        else:
            part.append(text)
    return parts


class OpText(NamedTuple):
    """`location` starts with the blanks before it, or is empty."""

    form: Form
    location: str = ""


def named_arguments(op: Operation) -> list[Value]:
    """The region arguments that the op's own text names."""
    regions = zip(op.regions, op.parsed.region_arguments, strict=False)
    return [value for region, named in regions for value in region.arguments[: len(named)]]


def comments_among(pieces: Pieces) -> list[Piece]:
    return [piece for piece in pieces if piece.kind == "gap" and "//" in piece.text]


class SourceForms:
    """The text of ops that are as the reader made them."""

    def __init__(self) -> None:
        self._known: dict[Parsed | Operation, tuple[Form, str, str]] = {}

    def text_of(self, op: Operation) -> OpText:
        form, gap, location = self._known.get(op.parsed) or self._known.get(op) or self._read(op)
        if location and SIMPLE_LOCATION.fullmatch(location):
            # Ops that differ only in such a location share their parsed text.
            chunk = chunk_of(op)
            line = chunk.lines[chunk.reader.row_of(op) + op.height]
            location = [*SIMPLE_LOCATION.finditer(line, 0, op.end_column)][-1][0]
        return OpText(form, gap + location)

    def _read(self, op: Operation) -> tuple[Form, str, str]:
        chunk = chunk_of(op)
        pieces, gap, location = _cut_up(tokens(op), _text_in(chunk)), "", ""
        if pieces[-1].kind == "location":
            location = pieces.pop().text
            gap = "".join(pieces.pop().text for piece in pieces[-1:] if piece.kind == "gap")
        indent = indentation(chunk.lines[chunk.reader.row_of(op)][:LONGEST_LINE])
        found = _form_from(pieces, op.parsed, chunk.reader.terms, indent), gap, location
        # A location within the text is not part of what was parsed either.
        is_own = any(
            len(it) > LONGEST_LINE or SIMPLE_LOCATION.search(it)
            for it in (*(p.text for p in pieces), location[1:])
        )
        self._known[op if is_own else op.parsed] = found
        return found


def label_pieces(block: Block) -> Pieces:
    """For a label that is as the reader made it."""
    return _cut_up(label_tokens(block), _text_in(chunk_of(block.region.op)))


class Reading(NamedTuple):
    """What the reader makes of printed text. `operands` has their names in MLIR's order."""

    form: Form
    operands: list[str]
    parser: OpParser


def read_back(text: str, result_count: int, chunk: Chunk, default_dialect: str) -> Reading:
    """`text` starts at the op's name, and has `REGION` for each region."""
    buffer = TextBuffer(f"%result:{result_count} = {text}" if result_count else text)

    def region_at(_row: int, brace: int, dialect: str) -> Region:
        region = Region(brace, dialect)
        region.end_column = brace + 1
        return region

    def start() -> OpParser:
        terms = chunk.reader.terms
        terms.used = set()
        parser = OpParser(buffer.lines, 0, 0, len(buffer.lines), terms, region_at)
        parser.default_dialect, parser.tokens = default_dialect, []
        return parser

    parsed, parser = read_statement(start, chunk.catalog)
    form = _form_from(_cut_up(parser.tokens or [], buffer.slice), parsed, chunk.reader.terms, "")
    form.head = ()
    return Reading(form, [parser.names[named.slot] for named in parsed.operands], parser)


def with_placeholders(pieces: Pieces) -> Iterator[str]:
    """Text that can be read back, with a name of its own for each operand and argument."""
    for kind, text, number in pieces:
        yield REGION if kind == "region" else placeholder(kind, number) if number >= 0 else text


def placeholder(kind: str, number: int) -> str:
    return f"%{kind}{number}"


def _text_in(chunk: Chunk) -> Callable[[Span], str]:
    buffer, shift = TextBuffer(chunk.lines), chunk.first_line
    return lambda span: buffer.slice(Span(*(Position(line - shift, column) for line, column in span)))


def _cut_up(found: Sequence[Part], text_of: Callable[[Span], str]) -> list[Piece]:
    pieces, done = [], found[0].span.start
    for kind, span in found:
        if done < span.start:
            pieces.append(Piece("gap", text_of(Span(done, span.start))))
        pieces.append(Piece(kind, "" if kind == "region" else text_of(span)))
        done = span.end
    return pieces


def _form_from(pieces: list[Piece], parsed: Parsed, terms: Terms, indent: str) -> Form:
    last = max((index for index, piece in enumerate(pieces) if piece.kind == "type"), default=None)
    if last is not None and (parsed.generic or "FunctionOpInterface" not in parsed.traits):
        pieces[last : last + 1] = _split_signature(pieces[last], terms)
    _number_names(pieces, parsed)
    start = next((index for index, piece in enumerate(pieces) if piece.kind == "name"), 0)
    return Form(pieces[:start], pieces[start:], parsed, indent)


def _split_signature(piece: Piece, terms: Terms) -> list[Piece]:
    """The types within a function type, which the reader takes as one token."""
    if piece.text[0] != "(":
        return [piece]
    buffer = TextBuffer(piece.text)
    cursor = Cursor(buffer.lines, 0, 0, len(buffer.lines), terms)
    cursor.tokens = []
    cursor.delimited("()", cursor.type)
    cursor.optional_arrow_types()
    return _cut_up(cursor.tokens, buffer.slice)


def _number_names(pieces: list[Piece], parsed: Parsed) -> None:
    arguments = [named for listed in parsed.region_arguments for named in listed]
    roles: dict[int, tuple[PartKind, int]] = {}
    roles.update((it.slot, ("result", number)) for number, it in enumerate(parsed.result_groups))
    roles.update((it.slot, ("use", number)) for number, it in enumerate(parsed.operands))
    roles.update((it.slot, ("argument", number)) for number, it in enumerate(arguments))
    # An affine op may name one operand twice, as in `%m[%i, %i + 1]`.
    latest: dict[str, tuple[PartKind, int]] = {}
    places = [index for index, piece in enumerate(pieces) if piece.kind in _NAME_KINDS]
    for slot, index in enumerate(places):
        text = pieces[index].text
        if role := roles.get(slot) or latest.get(text):
            pieces[index] = Piece(role[0], text, role[1])
            if role[0] == "use":
                latest[text] = role
