"""Completes ops, values, symbols, blocks, types and aliases."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple, cast

from mlir_lens.ide.matching import matcher, rank
from mlir_lens.ide.outline import alias_value, symbol_entry
from mlir_lens.ide.source_locations import is_location_alias
from mlir_lens.ide.targets import aliases_of, defines_symbol, tables_for
from mlir_lens.ide.typing_help.context import Place, lexemes_before, place_at, values_in_scope
from mlir_lens.ide.typing_help.op_completion import op_suggestions
from mlir_lens.ide.typing_help.signatures import Parameter, signature_at
from mlir_lens.ide.typing_help.suggestion import Suggestion, SuggestionKind
from mlir_lens.ir.attributes import show_name
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.symbols import look_up, symbols_in, tables_around
from mlir_lens.ir.type_predicates import holds
from mlir_lens.ir.types import KEYWORD_TYPES, Type, element_of
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.lexical import RESULTS, SYMBOL, pattern, skip_blank, symbol_name
from mlir_lens.syntax.marks import LONG_LINE, marks_on
from mlir_lens.text.display import LONGEST_SHOWN, printable, shortened
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

MOST_SUGGESTIONS = 200
_NEAREST_VALUES = 200

_NAME_BACKWARDS = pattern(r"(?:\d*#(?=[\w$.-]++%))?[\w$.-]*+[%^#!]|[\w$.]*+@?")
_DIMENSIONS = pattern(r"(?:(?:\d+|[?*])?x)+|\d*")
_STATEMENT_START = pattern(
    rf'(?:^|\{{\s|\^[^:(]*(?:\(.*\))?:\s)[\s\ufeff]*(?:{RESULTS.pattern})?(?P<quote>")?$'
)
_IN_SHAPE = pattern(r"\b(?:tensor|memref|vector)<[\d?*x\[\]]*$")
_OUTER_SYMBOLS = pattern(rf"(?:{SYMBOL}\s*::\s*)+$")
_SYMBOL = pattern(SYMBOL)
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
    line = document.buffer.lines[position.line]
    before = line[max(position.column - LONG_LINE, 0) : position.column]
    typed = _NAME_BACKWARDS.match(before[::-1])[0][::-1]  # type: ignore[index]
    if _IN_SHAPE.search(before.removesuffix(typed)) and typed[:1] not in "!#":
        typed = typed[_DIMENSIONS.match(typed).end() :]  # type: ignore[union-attr]
    span = span_on_line(position.line, position.column - len(typed), position.column)
    found = _Completer(document, span, typed, before.removesuffix(typed)).suggestions()
    return Completions(span, [*islice(found, MOST_SUGGESTIONS)])


class _Completer:
    """`before` is the line up to what is `typed`."""

    def __init__(self, document: Document, span: Span, typed: str, before: str) -> None:
        self._document = document
        self._span = span
        self._typed = typed
        self._before = before
        self._matches = matcher(typed)
        self._place: Place = place_at(document, span.end)

    def suggestions(self) -> Iterable[Suggestion]:
        start = self._statement_start()
        if start is not None and self._typed[:1] not in ("%", "^", "@", "#", "!"):
            rest = self._document.buffer.lines[self._span.end.line]
            ends_line = skip_blank(rest, self._span.end.column) == len(rest)
            return op_suggestions(self._place.region, self._typed, bool(start), ends_line)
        if self._in_string_or_comment() or self._typed[:1].isdigit():
            return ()
        match self._typed[:1]:
            case "%":
                # At the start of a statement, a name is a new one.
                return self._values() if start is None else ()
            case "^":
                return self._blocks()
            case "@":
                return self._symbols()
            case "#":
                return self._aliases("#")
            case "!":
                return self._types()
        return self._by_context()

    def _statement_start(self) -> str | None:
        """The quote or nothing, if the cursor is where an op's name goes."""
        found = _STATEMENT_START.search(self._before)
        if found is None or (self._in_string_or_comment() and not found["quote"]) or "//" in self._before:
            return None
        op = self._place.statement
        if op and op.span.start < Position(self._span.start.line, found.start()):
            continues = op.line == self._span.start.line or op.column < skip_blank(self._before, 0)
            if continues:
                return None
        return found["quote"] or ""

    def _in_string_or_comment(self) -> bool:
        cursor = self._span.end
        for text, span in marks_on(self._document.buffer.lines, cursor.line):
            is_closed = text[0] == '"' and len(text) > 1 and text.endswith('"')
            if text[0] in '"/' and span.start < cursor <= span.end and not (is_closed and cursor == span.end):
                return True
        return False

    def _by_context(self) -> Iterable[Suggestion]:
        op = self._place.statement
        texts = [text for text, _ in lexemes_before(op, self._span.start)] if op and op.name else []
        previous = self._before.rstrip()
        if _IN_SHAPE.search(self._before):
            return self._types(elements_only=True)
        if previous.endswith((":", "->")) or _in_types(texts) or previous.lstrip().startswith("!"):
            return self._types()
        if previous.endswith("=") and not (texts[1:] and texts[-2][0] == "%"):
            return chain(self._aliases("#"), self._from_table(_ATTRIBUTE_SNIPPETS, "attribute"))
        return self._values() if op else ()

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
        if op is None or op.shape.definition is None or "Terminator" not in op.shape.definition.traits:
            return None
        index = sum(text == "," for text, _ in lexemes_before(op, self._span.start))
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
        outer = _OUTER_SYMBOLS.search(self._before)
        path = [symbol_name(name) for name in _SYMBOL.findall(outer[0])] if outer else []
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
        in_location = "loc(" in self._before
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
        builtin = self._from_table(plain if elements_only else _TYPE_SNIPPETS | plain, "type")
        unique: dict[str, Suggestion] = {}
        for suggestion in chain(spelled(own), self._aliases("!"), spelled(near), builtin):
            if unique.setdefault(suggestion.text, suggestion) is suggestion:
                yield suggestion


def _in_types(texts: list[str]) -> bool:
    """Whether the tokens end in a list of types: after a colon or arrow whose bracket is still open."""
    levels = [False]
    for text in texts:
        if text in ("(", "[", "{", "<"):
            levels.append(levels[-1] and text != "{")
        elif text in (")", "]", "}", ">") and levels[1:]:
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
