"""Makes the form of a new or changed op. The reader then parses it, so both always agree."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from mlir_lens.ir.attributes import UNIT, Attribute, quoted
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.terms import Term, is_abbreviated, surely_differ
from mlir_lens.ir.types import Type
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.printing.declarative import can_print, declarative_form
from mlir_lens.rewrite.printing.entries import with_entries, written_attribute
from mlir_lens.rewrite.printing.forms import (
    Form,
    OpText,
    Piece,
    Pieces,
    Reading,
    comments_among,
    named_arguments,
    placeholder,
    read_back,
    with_placeholders,
)
from mlir_lens.rewrite.printing.merging import merged
from mlir_lens.rewrite.printing.printer import Blueprint, OpPrinter, Printing, generic_form
from mlir_lens.rewrite.printing.spelling import Spelling
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.parser import Syntax
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.text.positions import Span

# Each type of an op and what it becomes: those of its operands as the text orders them, then its results'.
Retyping = Sequence[tuple[Type | None, Type | None]]


class Composer:
    """For the ops of one chunk."""

    def __init__(self, chunk: Chunk, text_of: Callable[[Operation], OpText]) -> None:
        self.chunk = chunk
        self._text_of = text_of
        self._known: dict[Hashable, Form | None] = {}

    def spelling(self, near: Operation, aliases: frozenset[str]) -> Spelling:
        def written(term: Term) -> str | None:
            names = (name for name, value in near.attributes.items() if value == term)
            return next((written_attribute(self._text_of(near).form.pieces, name) for name in names), None)

        return Spelling(self.chunk.reader.terms, aliases, written)

    def new_form(self, op: Blueprint, near: Operation) -> Form:
        aliases = _aliases_around(near, op.flat_operands)

        def compose() -> Form:
            out = OpPrinter(op, self.spelling(near, aliases), {})
            text = _custom_form(out, op.definition.name) or generic_form(out)
            return self._checked(self._read(text, len(op.results), ""), op)

        return self._remembered(op, aliases, compose)

    def reprinted(self, old: Operation, op: Blueprint, locations: Mapping[Value, str]) -> Form:
        form, aliases = self._text_of(old).form, _aliases_around(old, op.flat_operands)
        arguments = [value for region in op.regions for value in region.arguments]
        # Which names stay decides where the comments go.
        numbers: dict[str, int] = {}
        old_names = [numbers.setdefault(name, len(numbers)) for name in names_in_text(old)]
        new_names = [numbers.setdefault(it.name, len(numbers)) for it in (*op.flat_operands, *arguments)]

        def compose() -> Form:
            words = [piece.text for piece in form.pieces if piece.kind != "gap"]
            is_bare = "->" in words[:-1] and words[words.index("->") + 1] != "("
            out = OpPrinter(op, self.spelling(old, aliases), locations, is_bare)
            is_short = op.definition.name == old.name and "." not in old.parsed.spelling
            name = old.parsed.spelling if is_short else op.definition.name
            text = generic_form(out) if old.parsed.generic else _custom_form(out, name)
            if text is None:
                raise Declined(f"{described(old, True)} has a syntax that cannot be edited in this way.")
            fresh = self._checked(self._read(text, len(op.results), old.block.region.default_dialect), op)
            fresh.parsed.aliases_used |= old.parsed.aliases_used
            namings = _naming(form.parsed, old_names), _naming(fresh.parsed, new_names)
            pieces = merged(form.pieces, namings[0], fresh.pieces, namings[1], self.chunk.reader.terms)
            return form.with_pieces(pieces, fresh.parsed)

        context = form, aliases, tuple(old_names), tuple(new_names), tuple(map(locations.get, arguments))
        return self._remembered(op, context, compose)

    def _remembered(self, op: Blueprint, context: Hashable, compose: Callable[[], Form]) -> Form:
        key = (
            op.definition.name,
            *[tuple([value.type and value.type.text for value in group]) for group in op.operands.values()],
            *[type_.text for type_ in op.results],
            *[(name, value.text) for name, value in op.attributes.items()],
            *[
                (not region.blocks or not region.blocks[0].label, *[it.type for it in region.arguments])
                for region in op.regions
            ],
            *op.successors,
            context,
        )
        form = self._known.get(key)
        if form is None:
            form = compose()
            if not any(is_abbreviated(value.text) for value in op.attributes.values()):
                self._known[key] = form
        return form

    def retyped(
        self, op: Operation, name: str, operands: Sequence[Value], results: Sequence[Type]
    ) -> Form | None:
        """The op's own text with other types and perhaps another name, if that says the right thing.

        This needs no printer, so it works for any op. The op may also lose all its results.
        """
        form, types = self._text_of(op).form, [value.type for value in operands]
        key = (form, name, *types, *results)
        if key not in self._known:
            in_text_order = sorted(op.operands, key=lambda use: op.parsed.operands[use.index].slot)
            changes = [(use.type, types[use.index]) for use in in_text_order]
            changes += zip([value.type for value in op.results], results, strict=False)
            pieces = form.pieces if len(results) == len(op.results) else _without_result_types(form)
            pieces = self._with_types(op, renamed(pieces, name) if name else pieces, changes)
            reading = self._read(
                "".join(with_placeholders(pieces)), len(results), op.block.region.default_dialect
            )
            fits = _says(reading, types, results) and reading.form.parsed.name == (name or op.name)
            self._known[key] = form.with_pieces(pieces, reading.form.parsed) if fits else None
        return self._known[key]

    def with_attributes(self, op: Operation, attributes: Mapping[str, Attribute | None]) -> Form | None:
        """The op's own text with other entries in its attribute dictionary, if it has a place for one."""
        form, dialect = self._text_of(op).form, op.block.region.default_dialect
        parser = self._read("".join(with_placeholders(form.pieces)), len(op.results), dialect).parser
        if not parser.dictionary_places or not parser.tokens:
            return None
        spell, buffer = self.spelling(op, op.parsed.aliases_used), TextBuffer(parser.lines)
        changes = {
            name: None if value is None else "" if value == UNIT else spell(value)
            for name, value in attributes.items()
        }
        is_there, index, introduction = max(parser.dictionary_places)
        if is_there:
            span = parser.tokens[index].span
            edit = TextEdit(span, with_entries(buffer.slice(span), changes))
        else:
            end = parser.tokens[index - 1].span.end
            edit = TextEdit(Span(end, end), f" {introduction}{with_entries('{}', changes)}")
        fresh = self._read(apply_edits(buffer, [edit]), 0, dialect).form
        return form.with_pieces(fresh.pieces, fresh.parsed)

    def _with_types(self, op: Operation, pieces: Pieces, changes: Retyping) -> Pieces:
        terms, spell = self.chunk.reader.terms, self.spelling(op, op.parsed.aliases_used)
        becomes: dict[Type | None, list[Type | None]] = {}
        for old, new in reversed(changes):
            becomes.setdefault(old, []).append(new)
        result = [*pieces]
        for index, (kind, text, _) in enumerate(pieces):
            if kind == "type" and text[0] != "<" and (listed := becomes.get(old := terms.type(text))):
                new = listed.pop() if listed[1:] else listed[0]
                if new and new != old:
                    result[index] = Piece("type", spell(new))
        return result

    def _read(self, text: str, result_count: int, dialect: str) -> Reading:
        return read_back(text, result_count, self.chunk, dialect)

    @staticmethod
    def _checked(reading: Reading, op: Blueprint) -> Form:
        if not _says(reading, [value.type for value in op.flat_operands], op.results):
            text = "".join(with_placeholders(reading.form.pieces))
            raise AssertionError(f"{op.definition.name} does not read as it was meant: {text[:1000]}")
        return reading.form


def renamed(pieces: Pieces, name: str) -> Pieces:
    return [Piece("name", quoted(name) if pieces[0].text[0] == '"' else name), *pieces[1:]]


def _custom_form(out: OpPrinter, name: str) -> str | None:
    interfaces = out.op.definition.interfaces
    if isinstance(printing := interfaces.get(Printing), Printing):
        return name + printing.write(out)
    return name + declarative_form(out) if Syntax not in interfaces and can_print(out) else None


def _aliases_around(near: Operation, operands: Sequence[Value]) -> frozenset[str]:
    aliases = near.parsed.aliases_used
    for value in operands:
        if more := value.op.parsed.aliases_used:
            aliases |= {name for name in more if name[0] == "!"}
    return aliases


def _naming(parsed: Parsed, names: Sequence[int]) -> Callable[[Piece], Hashable]:
    first_argument = len(parsed.operands)
    return lambda it: (
        names[it.number + first_argument * (it.kind == "argument")] if it.number >= 0 else it.text
    )


def names_in_text(op: Operation) -> list[str]:
    return [*(use.name for use in op.operands), *(value.name for value in named_arguments(op))]


def _says(reading: Reading, operands: Sequence[Type | None], results: Sequence[Type]) -> bool:
    parsed = reading.form.parsed
    expected = [placeholder("use", number) for number in range(len(operands))]
    if not parsed.understood or reading.operands != expected or len(parsed.result_types) != len(results):
        return False
    stated = [*(named.type for named in parsed.operands), *parsed.result_types]
    return not any(map(surely_differ, stated, [*operands, *results]))


def _without_result_types(form: Form) -> Pieces:
    """Nothing after the last arrow. Comments stay."""
    pieces = form.pieces
    arrow = max((index for index, piece in enumerate(pieces) if piece.text == "->"), default=None)
    if arrow is None:
        return pieces
    end = next(index for index in range(arrow + 1, len(pieces)) if pieces[index].kind != "gap")
    if pieces[end].text == "(":
        end = next(index for index in range(end, len(pieces)) if pieces[index].text == ")")
    if form.parsed.generic:
        return [
            *pieces[: arrow + 1],
            Piece("gap", " "),
            Piece("other", "()"),
            *comments_among(pieces[arrow:end]),
        ]
    start = arrow - (pieces[arrow - 1].kind == "gap")
    return [*pieces[:start], *comments_among(pieces[start:end]), *pieces[end + 1 :]]
