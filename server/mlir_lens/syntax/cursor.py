"""Reads the tokens, types and attributes of one statement."""

import builtins
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, NoReturn, TypeVar

from mlir_lens.ir.attributes import Attribute, DictionaryAttr
from mlir_lens.ir.types import FunctionType, Type
from mlir_lens.syntax import lexical
from mlir_lens.syntax.lexical import CERTAIN_START, ReadError, next_token, pattern, skip_blank, skip_brackets
from mlir_lens.syntax.term_lexer import ELEMENTS_KEYWORDS, SHAPED_KEYWORDS, keyword_type
from mlir_lens.syntax.terms import Terms
from mlir_lens.text.positions import Position, Span

PartKind = Literal[
    "result", "name", "use", "argument", "label", "symbol", "type", "attribute",
    "number", "string", "keyword", "punctuation", "location", "region", "other",
]  # fmt: skip

_WORD = pattern(lexical.WORD)
_WORD_CHARACTER = pattern(r"[\w$.]")
_INTEGER = pattern(r"-?\s*(?:0x[0-9a-fA-F]{1,64}|\d{1,64})(?![\d.])")
_NUMBER = pattern(rf"-?\s*(?:{lexical.NUMBER})")
_STRING = pattern(lexical.STRING)
_SYMBOL = pattern(lexical.SYMBOL)
_SYMBOL_PATH = pattern(rf"{lexical.SYMBOL}(?:\s*::\s*{lexical.SYMBOL})*")
_EXTENDED = pattern(rf"[#!]{lexical.SUFFIX}")
_ANY_TOKEN = pattern(
    rf"{lexical.ANY_STRING}|[%^#!]{lexical.SUFFIX}|@?{lexical.WORD}|{lexical.NUMBER}|->|[\s\S]"
)
_PLAIN_TYPE = pattern(r"(?:tensor|memref|vector)<[\w?]++>|(?:[fi]\d++|index)(?![\w$.])")
_PARAMETRIC_TYPES = (*SHAPED_KEYWORDS, "complex", "tuple")
_BRACKETED_ATTRIBUTES = (
    "affine_map",
    "affine_set",
    "array",
    "strided",
    "loc",
    "distinct",
    *ELEMENTS_KEYWORDS,
)
_PLAIN_ATTRIBUTES = ("true", "false", "unit")

_Item = TypeVar("_Item")
_Term = TypeVar("_Term", bound=Type)


class Part(NamedTuple):
    """A whole type, attribute, attribute dictionary, location or region counts as one part."""

    kind: PartKind
    span: Span


class Cursor:
    """Always rests on a token. `text` is that token's line, or empty where the statement must end.

    `accept…` and `optional…` methods consume nothing when they do not match; the rest raise ReadError.
    """

    def __init__(self, lines: list[str], row: int, column: int, limit: int, terms: Terms) -> None:
        self.lines = lines
        self.limit = limit
        self.terms = terms
        self.origin = row, column
        self.row = self.end_row = row
        self.column = self.end_column = column
        self.text = lines[row]
        # Set to a list to learn where each token stands.
        self.tokens: list[Part] | None = None

    def move_past(self, row: int, column: int, kind: PartKind | None = None) -> None:
        """Consume all up to the given place."""
        if self.tokens is not None and kind:
            self.tokens.append(Part(kind, Span(Position(self.row, self.column), Position(row, column))))
        self.row = self.end_row = row
        self.end_column = column
        text = self.text = self.lines[row]
        self.column = skip_blank(text, column)
        if self.column == len(text):
            self.row, self.column = row, column = next_token(self.lines, row + 1, 0, self.limit)
            ended = row >= self.limit or CERTAIN_START.match(self.lines[row], column)
            self.text = "" if ended else self.lines[row]

    def resume(self) -> None:
        """Read on into a line that seemed to start another statement."""
        if self.row < self.limit:
            self.text = self.lines[self.row]

    def fail(self, message: str) -> NoReturn:
        """Stop at the next token, or at the end of the last one if the next is on another line."""
        found = _ANY_TOKEN.match(self.text, self.column)
        if found and self.row == self.end_row:
            raise ReadError(message, self.row, *found.span())
        raise ReadError(message, self.end_row, max(self.end_column - 1, 0), self.end_column)

    def expected(self, what: str) -> NoReturn:
        found = _ANY_TOKEN.match(self.text, self.column) if self.row == self.end_row else None
        self.fail(f"expected {what}, not '{found[0][:40]}'" if found else f"expected {what} next")

    def peek(self, literal: str) -> bool:
        """Whether this punctuation or keyword comes next."""
        if not self.text.startswith(literal, self.column):
            return False
        if literal[-1].isalnum():
            return not _WORD_CHARACTER.match(self.text, self.column + len(literal))
        return literal != "-" or not self.text.startswith("->", self.column)

    def accept(self, literal: str) -> bool:
        if not self.peek(literal):
            return False
        self.move_past(
            self.row, self.column + len(literal), "keyword" if literal[-1].isalnum() else "punctuation"
        )
        return True

    def expect(self, *literals: str) -> None:
        """Consume each of these in turn."""
        for literal in literals:
            if not self.accept(literal):
                self.expected(f"'{literal}'")

    def look(self, wanted: re.Pattern[str]) -> str | None:
        found = wanted.match(self.text, self.column)
        return found[0] if found else None

    def accept_match(self, wanted: re.Pattern[str], kind: PartKind | None) -> str | None:
        found = wanted.match(self.text, self.column)
        if found is None:
            return None
        self.move_past(self.row, found.end(), kind)
        return found[0]

    def peek_keyword(self) -> str | None:
        return self.look(_WORD)

    def accept_keyword(self, *choices: str) -> str | None:
        """The next word, if it is one of `choices`."""
        return self.accept_match(_WORD, "keyword") if self.look(_WORD) in choices else None

    def keyword(self) -> str:
        return self.accept_match(_WORD, "keyword") or self.expected("a keyword")

    def optional_integer(self) -> int | None:
        literal = self.accept_match(_INTEGER, "number")
        return None if literal is None else int("".join(literal.split()), 16 if "x" in literal else 10)

    def integer(self) -> int:
        value = self.optional_integer()
        return self.expected("an integer") if value is None else value

    def optional_string(self) -> str | None:
        literal = self.accept_match(_STRING, "string")
        return None if literal is None else lexical.unquote(literal)

    def string(self) -> str:
        value = self.optional_string()
        return self.expected("a string") if value is None else value

    def symbol_name(self) -> str:
        """`f` for `@f`."""
        return lexical.symbol_name(self.accept_match(_SYMBOL, "symbol") or self.expected("a name such as @f"))

    def separated(self, item: Callable[[], _Item]) -> list[_Item]:
        """One or more, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def delimited(self, brackets: str, item: Callable[[], _Item]) -> list[_Item]:
        """Any number, with commas between, within `brackets` such as "()"."""
        self.expect(brackets[0])
        items = [] if self.peek(brackets[1]) else self.separated(item)
        self.expect(brackets[1])
        return items

    def bracketed(self, kind: PartKind | None = "attribute") -> str:
        """The text within the brackets that open here, unread."""
        if not self.text.startswith(("<", "(", "[", "{"), self.column):
            self.expected("an opening bracket")
        start = self.row, self.column
        self.move_past(*skip_brackets(self.lines, *start, self.limit), kind)
        return self.text_since(*start)[1:-1]

    def text_since(self, row: int, column: int) -> str:
        """The text from the given place to the end of the last token."""
        if row == self.end_row:
            return self.lines[row][column : self.end_column]
        last = self.lines[self.end_row][: self.end_column]
        return "".join([self.lines[row][column:], *self.lines[row + 1 : self.end_row], last])

    def at_type(self) -> bool:
        if self.text.startswith(("(", "!"), self.column):
            # In a global's `: !alias = value`, no definition of an alias starts.
            goes_on = self.text.endswith((":", "->", ","), 0, self.end_column)
            return (goes_on and self.row == self.end_row) or not lexical.ALIAS_HEAD.match(
                self.text, self.column
            )
        word = self.look(_WORD)
        return word is not None and (word in _PARAMETRIC_TYPES or keyword_type(word) is not None)

    def at_attribute(self) -> bool:
        if self.text.startswith(("[", "{", '"', "@", "#"), self.column):
            return not lexical.ALIAS_HEAD.match(self.text, self.column)
        keywords = _BRACKETED_ATTRIBUTES + _PLAIN_ATTRIBUTES
        return self.look(_WORD) in keywords or self.look(_NUMBER) is not None or self.at_type()

    def type(self) -> Type:
        # Most types end where a pattern can tell, which is much quicker than skipping their brackets.
        if plain := _PLAIN_TYPE.match(self.text, self.column):
            with suppress(ReadError):
                found = self.terms.type(plain[0])
                self.move_past(self.row, plain.end(), "type")
                return found
        return self._term("type", self.skip_type, self.terms.type)

    def type_of(self, kind: builtins.type[_Term], what: str) -> _Term:
        """A type that has to be a `kind`, which messages call `what`."""
        row, column = self.row, self.column
        found = self.type()
        if not isinstance(found, kind):
            raise self._error_since(f"expected {what}, not {found.text}", row, column)
        return found

    def function_type(self) -> FunctionType:
        return self.type_of(FunctionType, "a function type")

    def types(self) -> list[Type]:
        """One or more, with commas between."""
        return self.separated(self.type)

    def result_types(self) -> list[Type]:
        """What follows `->`: one type, or any number in parentheses."""
        return self.delimited("()", self.type) if self.peek("(") else [self.type()]

    def optional_arrow_types(self) -> list[Type]:
        return self.result_types() if self.accept("->") else []

    def attribute(self, typed: bool = True) -> Attribute:
        """Without `typed`, a colon after a literal is left for the op, and the literal has a default type."""
        return self._term("attribute", lambda: self.skip_attribute(typed), self.terms.attribute)

    def dictionary(self) -> dict[str, Attribute]:
        """The attribute dictionary that comes next, if one does."""
        found = self.attribute() if self.peek("{") else None
        return found.entries if isinstance(found, DictionaryAttr) else {}

    def optional_location(self) -> None:
        if self.peek("loc"):
            self._term("location", self.skip_attribute, str)

    def skip_token(self) -> str:
        return self.accept_match(_ANY_TOKEN, "other") or self.expected("more text")

    def skip_type(self) -> None:
        if not self.at_type():
            self.expected("a type")
        if self.peek("("):
            self._skip_brackets()
            self.expect("->")
            self._skip_brackets() if self.peek("(") else self.skip_type()
        elif self.peek("!"):
            self._skip_extended()
        elif self.accept_match(_WORD, None) in _PARAMETRIC_TYPES:
            self._skip_angles()

    def skip_attribute(self, typed: bool = True) -> None:
        takes_type = False
        if self.peek("[") or self.peek("{"):
            self._skip_brackets()
        elif self.peek("#"):
            takes_type = self._skip_extended()
        elif word := self.accept_keyword(*_BRACKETED_ATTRIBUTES):
            for _ in range(1 + (word == "distinct")):
                self.bracketed(None) if word in ("loc", "distinct") else self._skip_angles()
            takes_type = word in ELEMENTS_KEYWORDS
        elif self.accept_match(_NUMBER, None) or self.accept_match(_STRING, None):
            takes_type = True
        elif self.at_type():
            self.skip_type()
        elif not self.accept_match(_SYMBOL_PATH, None) and not self.accept_keyword(*_PLAIN_ATTRIBUTES):
            self.fail("this string is never closed") if self.peek('"') else self.expected("an attribute")
        if takes_type and typed and self.accept(":"):
            self.skip_type()

    def _skip_angles(self) -> None:
        self._skip_brackets() if self.peek("<") else self.expected("'<'")

    def _skip_brackets(self) -> None:
        self.move_past(*skip_brackets(self.lines, self.row, self.column, self.limit))

    def _skip_extended(self) -> bool:
        """Skip `#name<…>` or `!name<…>`. False for an alias."""
        name = self.accept_match(_EXTENDED, None) or self.expected("a name")
        has_body = self.lines[self.end_row].startswith("<", self.end_column)
        if has_body:
            self._skip_brackets()
        return has_body or "." in name

    def _term(self, kind: PartKind, skip: Callable[[], None], parse: Callable[[str], _Item]) -> _Item:
        row, column = self.row, self.column
        tokens, self.tokens = self.tokens, None
        try:
            skip()
        finally:
            self.tokens = tokens
        try:
            term = parse(self.text_since(row, column))
        except ReadError as error:
            raise self._error_since(error.message, row, column) from None
        if tokens is not None:
            tokens.append(Part(kind, Span(Position(row, column), Position(self.end_row, self.end_column))))
        return term

    def _error_since(self, message: str, row: int, column: int) -> ReadError:
        return ReadError(message, row, column, self.end_column if row == self.end_row else column + 1)
