"""Completes ops, values, symbols, blocks, types, aliases, and an op's own keywords and attributes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple, cast

from mlir_lens.ide.matching import matcher, rank
from mlir_lens.ide.outline import alias_value, symbol_entry
from mlir_lens.ide.source_locations import is_location_alias
from mlir_lens.ide.targets import aliases_of, defines_symbol, tables_for
from mlir_lens.ide.typing_help.attribute_completion import attribute_suggestions
from mlir_lens.ide.typing_help.context import Surroundings, surroundings_at, tokens_before, values_in_scope
from mlir_lens.ide.typing_help.op_completion import op_suggestions
from mlir_lens.ide.typing_help.signatures import Parameter, signature_at
from mlir_lens.ide.typing_help.suggestion import Suggestion, SuggestionKind
from mlir_lens.ide.typing_help.trial_reading import wanted_at
from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.symbols import look_up, symbols_in, tables_around
from mlir_lens.ir.type_predicates import holds
from mlir_lens.ir.types import KEYWORD_TYPES, Type, element_of
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lexical import RESULTS, skip_blank, symbol_name
from mlir_lens.syntax.term_lexer import SHAPED_KEYWORDS, keyword_type
from mlir_lens.syntax.tokens import CLOSERS, OPENERS, Token, tokens_on
from mlir_lens.text.display import LONGEST_SHOWN, printable, shortened
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

MOST_SUGGESTIONS = 200
_NEAREST_VALUES = 200

_SIGILS = ("%", "^", "@", "#", "!")
_BEFORE_TYPE = (":", "->", "to", "into")
_COMMON_TYPES = ("f32", "i32", "index", "i1", "i8", "i16", "i64", "f16", "bf16", "f64")
_SIGNED_TYPES = tuple(f"{sign}i{width}" for sign in "su" for width in (8, 16, 32, 64))
_TYPE_SNIPPETS = {
    "tensor": "tensor<${1:?}x${2:f32}>",
    "memref": "memref<${1:?}x${2:f32}>",
    "vector": "vector<${1:4}x${2:f32}>",
    "complex": "complex<${1:f32}>",
    "tuple": "tuple<$1>",
}
_ATTRIBUTE_SNIPPETS = {
    "affine_map": "affine_map<(${1:d0}) -> (${2:d0})>",
    "affine_set": "affine_set<(${1:d0}) : (${2:d0 >= 0})>",
    "array": "array<${1:i64}: $2>",
    "dense": "dense<$1> : ${2:tensor<f32>}",
    "strided": "strided<[${1:1}], offset: ${2:?}>",
    "true": None,
    "false": None,
    "unit": None,
}


class Completions(NamedTuple):
    """Each suggestion replaces `span`, which ends at the cursor. The best come first."""

    span: Span
    suggestions: list[Suggestion]


def completions(document: Document, position: Position) -> Completions:
    position = document.buffer.clamp(position)
    before = tokens_on(document.buffer.lines, position.line, 0, position.column)
    start, in_string = position.column, bool(before) and before[-1].is_unclosed
    if before and before[-1].kind == "comment":
        return Completions(Span(position, position), [])
    if in_string:
        start = before.pop().span.start.column + 1
    elif before and before[-1].span.end == position and _is_part_of_name(before[-1]):
        last = before.pop()
        in_group = last.text == "#" and before and before[-1].kind == "value"
        start = (
            before.pop() if in_group and before[-1].span.end == last.span.start else last
        ).span.start.column
    span = span_on_line(position.line, start, position.column)
    typed = document.buffer.slice(span)
    found = [*islice(_Completer(document, span, typed, before, in_string).suggestions(), MOST_SUGGESTIONS)]
    # What is already whole comes first, so that ending the line does not turn it into something else.
    return Completions(span, sorted(found, key=lambda suggestion: suggestion.text != typed))


def _is_part_of_name(token: Token) -> bool:
    return token.text in _SIGILS or token.kind not in ("punctuation", "string", "dimensions")


class _Completer:
    """`before` has the line's tokens up to what is `typed`."""

    def __init__(
        self, document: Document, span: Span, typed: str, before: list[Token], in_string: bool
    ) -> None:
        self._document = document
        self._span = span
        self._typed = typed
        self._before = before
        self._texts = [token.text for token in before]
        self._in_string = in_string
        self._matches = matcher(typed)
        self._place: Surroundings = surroundings_at(document, span.end)

    def suggestions(self) -> Iterable[Suggestion]:
        starts_statement = self._starts_statement()
        if starts_statement and self._typed[:1] not in _SIGILS:
            rest = self._document.buffer.lines[self._span.end.line]
            ends_line = skip_blank(rest, self._span.end.column) == len(rest)
            return op_suggestions(self._place.region, self._typed, self._in_string, ends_line)
        op = self._place.statement
        own = tokens_before(op, self._span.start) if op and op.name else []
        if op and (found := attribute_suggestions(op, own, self._in_string)) is not None:
            return self._ranked(found)
        if self._in_string or self._typed[:1].isdigit():
            return ()
        match self._typed[:1]:
            case "%":
                # At the start of a statement, a name is a new one.
                return () if starts_statement else self._values()
            case "^":
                return self._blocks()
            case "@":
                return self._symbols()
            case "#":
                return self._aliases("#")
            case "!":
                return self._types()
        return self._by_context([token.text for token in own])

    def _starts_statement(self) -> bool:
        """Whether the cursor is where an op's name goes."""
        texts, first = self._texts, 0
        for index, (text, span) in enumerate(self._before):
            ends_label = (
                text == ":" and texts[first][0] == "^" and (index == first + 1 or texts[index - 1] == ")")
            )
            if ends_label or (text == "{" and span.end < self._span.start):
                first = index + 1
        if texts[first:] and not RESULTS.fullmatch("".join(texts[first:])):
            return False
        op, line = self._place.statement, self._span.start.line
        opening = self._before[first - 1].span.start if first else Position(line, 0)
        if op is None or op.span.start >= opening:
            return True
        indent = skip_blank(self._document.buffer.lines[line], 0)
        return op.line != line and op.column >= min(indent, self._span.start.column)

    def _by_context(self, own: list[str]) -> Iterable[Suggestion]:
        """`own` has the op's tokens, which may start on an earlier line."""
        op, texts = self._place.statement, ["", "", *self._texts]
        if (texts[-1] == "<" and texts[-2] in SHAPED_KEYWORDS) or (
            self._before and self._before[-1].kind == "dimensions"
        ):
            return self._types(elements_only=True)
        if texts[-1] in ("?", "*"):
            return ()
        wanted = wanted_at(op, self._span) if op else None
        keywords = self._ranked([Suggestion(word, "keyword") for word in wanted.keywords] if wanted else [])
        if texts[-1] in (":", "->") or _in_types(own) or (self._texts and self._texts[0][0] == "!"):
            return chain(keywords, self._types())
        if (wanted and wanted.attribute) or (texts[-1] == "=" and not (own[1:] and own[-2][0] == "%")):
            return chain(keywords, self._aliases("#"), self._from_table(_ATTRIBUTE_SNIPPETS, "attribute"))
        return chain(keywords, self._values() if op and (wanted is None or wanted.value) else ())

    def _ranked(self, suggestions: list[Suggestion]) -> list[Suggestion]:
        matching = [it for it in suggestions if self._matches(it.text)]
        return sorted(matching, key=lambda it: not it.text.startswith(self._typed))

    def _from_table(self, snippets: Mapping[str, str | None], kind: SuggestionKind) -> Iterator[Suggestion]:
        return (
            Suggestion(text, kind, "", snippet) for text, snippet in snippets.items() if self._matches(text)
        )

    def _values(self) -> Iterator[Suggestion]:
        signature = signature_at(self._document, self._span.end)
        wanted = (
            signature.parameters[signature.active] if signature and signature.active is not None else None
        )
        yielded = self._yielded_type() if wanted is None or wanted.type is None else None
        fits = cache(partial(_misfit, wanted or Parameter(""), yielded))
        values: dict[str, Value] = {}
        for value in values_in_scope(self._place):
            if self._matches(value.name):
                values.setdefault(value.name, value)
        typed = self._typed if self._typed.startswith("%") else f"%{self._typed}"
        for value in sorted(values.values(), key=lambda it: (fits(it.type), not it.name.startswith(typed))):
            yield Suggestion(value.name, "value", printable(shortened(value.type.text)) if value.type else "")

    def _yielded_type(self) -> Type | None:
        """A terminator most often hands on its parent's results, or their elements."""
        op = self._place.statement
        if op is None or op.parsed.definition is None or "Terminator" not in op.parsed.definition.traits:
            return None
        index = sum(text == "," for text, _ in tokens_before(op, self._span.start))
        results = op.block.region.op.results
        return results[index].type if index < len(results) else None

    def _blocks(self) -> Iterator[Suggestion]:
        """No branch can lead to the entry block."""
        for block in self._place.region.blocks[1:]:
            label = block.label
            if label and label.name != "^" and self._matches(label.name) and self._place.statement:
                types = ", ".join(value.type.text if value.type else "?" for value in block.arguments)
                yield Suggestion(label.name, "block", printable(shortened(types)))

    def _symbols(self) -> Iterator[Suggestion]:
        op = self._place.statement
        holder = self._place.region.op
        tables = tables_for(op) if op else [holder] if holder.has("SymbolTable") else tables_around(holder)
        texts, path = self._texts.copy(), list[str]()
        while texts[-1:] == ["::"] and texts[1:] and texts[-2][0] == "@":
            path.insert(0, symbol_name(texts[-2]))
            del texts[-2:]
        symbols: dict[str, Operation] = {}
        for table in filter(None, (look_up(table, path) for table in tables)):
            for name, symbol in reversed(symbols_in(table).items()):
                if (
                    symbol is not op
                    and self._matches(text := f"@{show_name(name)}")
                    and defines_symbol(symbol)
                ):
                    symbols.setdefault(text, symbol)
        for text in sorted(symbols, key=lambda text: rank(text, self._typed)):
            entry = symbol_entry(self._document, symbols[text])
            yield Suggestion(text, cast(SuggestionKind, entry.kind), entry.detail)

    def _aliases(self, sigil: str) -> Iterator[Suggestion]:
        in_location = "loc" in self._texts
        aliases = aliases_of(chunk_of(self._place.region.op))
        own = self._place.statement
        names = [n for n in reversed(aliases) if n[0] == sigil and self._matches(n) and aliases[n] is not own]
        for name in sorted(
            names, key=lambda n: (is_location_alias(aliases[n]) != in_location, rank(n, self._typed))
        ):
            detail = alias_value(self._document, aliases[name])
            yield Suggestion(name, "type" if sigil == "!" else "attribute", detail)

    def _types(self, elements_only: bool = False) -> Iterator[Suggestion]:
        """The types of the op's operands come first, then aliases, and those of the values nearby."""
        op = self._place.statement
        own = [use.value.type for use in op.operands if use.value] if op else []
        near = [value.type for value in islice(values_in_scope(self._place), _NEAREST_VALUES)]

        def spelled(types: list[Type | None]) -> Iterator[Suggestion]:
            texts = ((element_of(it) if elements_only else it).text for it in types if it)
            return (Suggestion(it, "type") for it in texts if len(it) <= LONGEST_SHOWN and self._matches(it))

        plain = dict.fromkeys([*_COMMON_TYPES, *_SIGNED_TYPES, *KEYWORD_TYPES])
        if keyword_type(self._typed):
            plain[self._typed] = None
        builtin = self._from_table(plain if elements_only else _TYPE_SNIPPETS | plain, "type")
        unique: dict[str, Suggestion] = {}
        for suggestion in chain(spelled(own), self._aliases("!"), spelled(near), builtin):
            if unique.setdefault(suggestion.text, suggestion) is suggestion:
                yield suggestion


def _in_types(texts: list[str]) -> bool:
    """Whether the tokens end in a list of types: after a colon or arrow whose bracket is still open."""
    levels = [False]
    for text in texts:
        if text in OPENERS:
            levels.append(levels[-1] and text != "{")
        elif text in CLOSERS and levels[1:]:
            levels.pop()
        elif text in (":", "->") or text[0] in "%=":
            levels[-1] = text[0] not in "%="
    return levels[-1] and texts[-1] in (*_BEFORE_TYPE, ",", "(", "<")


def _misfit(wanted: Parameter, yielded: Type | None, type_: Type | None) -> int:
    """0 for a type that fits best, and more for one that is less likely to."""
    if type_ is None:
        return 2 if wanted.type or wanted.accepts or yielded else 1
    if wanted.type:
        return 0 if type_ == wanted.type else 3
    if yielded and type_ in (yielded, element_of(yielded)):
        return int(type_ != yielded)
    return 3 if holds(wanted.accepts, type_) is False else 2 if yielded else 1
