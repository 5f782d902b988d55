"""The tokens of terms.lark."""

from collections.abc import Callable, Iterator
from typing import Any

from mlir_lens.ir.affine import Dim, Symbol
from mlir_lens.ir.attributes import UNIT, Attribute, DialectAttr, IntegerAttr
from mlir_lens.ir.terms import LONGEST_TEXT, MAX_NESTING, Term, abbreviated
from mlir_lens.ir.types import I1, KEYWORD_TYPES, DialectType, IntegerType, Type
from mlir_lens.syntax.lexical import (
    NUMBER,
    STRING,
    SUFFIX,
    SYMBOL,
    WORD,
    ReadError,
    pattern,
    skip_brackets,
    symbol_name,
    unquote,
)
from mlir_lens.text.buffer import split_lines

# A terminal's name, or the literal text of a keyword or punctuation; its value; and its text.
Lexeme = tuple[str, Any, str]
AliasLookup = Callable[[str], Term | None]

_TOKEN = pattern(
    rf"(?:\s|//.*)*+(?:(?P<word>{WORD})|(?P<NUMBER>{NUMBER})|(?P<STRING>{STRING})|(?P<SYMBOL>{SYMBOL})"
    rf"|(?P<extended>[#!]{SUFFIX})|(?P<other>->|::|.))"
)
_SHAPE = pattern(r"\s*(?:(?:\d+|[?*]|\[\s*\d+\s*\])\s*x\s*)*")
_INTEGER_TYPE = pattern(r"([su]?)i(\d{1,8})")
_ALIAS_IN_BODY = pattern(rf"{STRING}|[#!][A-Za-z_][\w$]*+(?![.<-])")
_OPENER = pattern(r"\s*[<(\[]")
_CONSTANTS = {"true": IntegerAttr(1, I1), "false": IntegerAttr(0, I1), "unit": UNIT}
_AFFINE_OPERATORS = ("floordiv", "ceildiv", "mod")
SHAPED_KEYWORDS = ("tensor", "memref", "vector")
ELEMENTS_KEYWORDS = ("dense", "dense_resource", "sparse")


def keyword_type(word: str) -> Type | None:
    if word in KEYWORD_TYPES:
        return KEYWORD_TYPES[word]
    integer = _INTEGER_TYPE.fullmatch(word)
    return IntegerType(int(integer[2]), integer[1]) if integer else None


class TermLexer:
    def __init__(self, text: str, find_alias: AliasLookup) -> None:
        self._text = text
        self._find_alias = find_alias
        self._at = 0
        self._open: list[str] = []
        # Inside an affine map or set: the variables so far, and whether more are being declared.
        self._variables: dict[str, Dim | Symbol] | None = None
        self._declaring = False
        self._after_operand = False

    def __iter__(self) -> Iterator[Lexeme]:
        previous = ""
        while found := _TOKEN.match(self._text, self._at):
            self._at = found.end()
            kind = found.lastgroup or ""
            text = found[kind]
            if kind == "other":
                self._track(text)
                yield text, text, text
                if text == "<" and previous in SHAPED_KEYWORDS and self._variables is None:
                    yield self._shape()
            elif kind in ("word", "STRING") and previous in ("{", ",") and self._open[-1:] == ["{"]:
                yield "KEY", text if kind == "word" else unquote(text), text
            elif kind == "word":
                yield self._word(text) if self._variables is None else self._variable(text, self._variables)
            elif kind == "extended":
                yield self._extended(text)
            else:
                yield kind, symbol_name(text) if kind == "SYMBOL" else text, text
            previous = text
            # `mod` may also be the name of a variable.
            is_operator = text in _AFFINE_OPERATORS and self._after_operand
            self._after_operand = text == ")" or (kind in ("word", "NUMBER") and not is_operator)

    def _track(self, mark: str) -> None:
        if mark in "<>" and self._variables is not None and self._open[-1:] == ["("]:
            return
        if mark in "([{<":
            self._open.append(mark)
            if len(self._open) > MAX_NESTING:
                raise ReadError(f"types and attributes may nest at most {MAX_NESTING:,} levels deep")
        elif mark in ")]}>" and self._open:
            self._open.pop()
            if mark == ">":
                self._variables = None
        elif mark in ("->", ":"):
            self._declaring = False

    def _shape(self) -> Lexeme:
        found = _SHAPE.match(self._text, self._at)
        assert found
        self._at = found.end()
        return "SHAPE", "".join(found[0].split()).split("x")[:-1], found[0]

    def _word(self, word: str) -> Lexeme:
        if type_ := keyword_type(word):
            return "TYPE", type_, word
        if word in _CONSTANTS:
            return "ATTRIBUTE", _CONSTANTS[word], word
        if word in ELEMENTS_KEYWORDS:
            return "ELEMENTS", (word, self._body()), word
        if word == "loc":
            return "ATTRIBUTE", Attribute(f"loc({self._body()})", exact=False), word
        if word == "distinct":
            return "ATTRIBUTE", Attribute(f"distinct[{self._body()}]<{self._body()}>", exact=False), word
        if word in ("affine_map", "affine_set"):
            self._variables, self._declaring = {}, True
        return word if word.islower() else "unknown", word, word

    def _variable(self, word: str, variables: dict[str, Dim | Symbol]) -> Lexeme:
        if self._declaring:
            if word in variables:
                raise ReadError(f"'{word}' is declared twice in this affine map")
            kind = Dim if self._open[-1:] == ["("] else Symbol
            variables[word] = kind(sum(isinstance(other, kind) for other in variables.values()))
        elif word in _AFFINE_OPERATORS and self._after_operand:
            return word, word, word
        elif word not in variables:
            raise ReadError(f"'{word}' is not a dimension or symbol of this affine map")
        return "VARIABLE", variables[word], word

    def _extended(self, token: str) -> Lexeme:
        name, has_body = token[1:], self._text.startswith("<", self._at)
        if not has_body and "." not in name:
            term = self._find_alias(token) or (DialectType(name) if token[0] == "!" else DialectAttr(name))
            return "TYPE" if token[0] == "!" else "ATTRIBUTE", term, token
        body = _ALIAS_IN_BODY.sub(lambda found: self._spell(found[0]), self._body()) if has_body else ""
        if token[0] == "!":
            return "TYPE", DialectType(name, abbreviated(body)), token
        return "DIALECT_ATTRIBUTE", (name, abbreviated(body)), token

    def _spell(self, token: str) -> str:
        term = None if token[0] == '"' else self._find_alias(token)
        return term.text if term else token

    def _body(self) -> str:
        """The text within the brackets that come next."""
        opener = _OPENER.match(self._text, self._at)
        if not opener:
            raise ReadError("expected a bracket after this keyword")
        start = opener.end()
        lines = split_lines(self._text[start - 1 :]) if "\n" in self._text or "\r" in self._text else None
        if lines:
            row, column = skip_brackets(lines, 0, 0, len(lines))
            self._at = start - 1 + sum(map(len, lines[:row])) + column
        else:
            self._at = skip_brackets([self._text], 0, start - 1, 1)[1]
        body = self._text[start : self._at - 1]
        return abbreviated(body) if len(body) > 25 * LONGEST_TEXT else abbreviated(" ".join(body.split()))
