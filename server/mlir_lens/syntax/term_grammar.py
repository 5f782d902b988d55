"""Runs terms.lark over the tokens of one type or attribute, and builds the term."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer
from platformdirs import user_cache_path

from mlir_lens.ir import attributes as attrs
from mlir_lens.ir import types
from mlir_lens.ir.affine import AffineExpr, Dim, combine
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.terms import Term, abbreviated
from mlir_lens.ir.types import Type
from mlir_lens.syntax.lexical import ReadError, unquote
from mlir_lens.syntax.literals import MOST_DIGITS, check_elements, check_float, check_range, integer_of
from mlir_lens.syntax.term_lexer import Lexeme

Children = list[Any]


def _sizes(words: list[str]) -> list[types.Size] | None:
    if words == ["*"]:
        return None
    if not all(word == "?" or (word.isdigit() and len(word) < 20) for word in words):
        raise ReadError("each size must be a number or '?'")
    return [None if word == "?" else int(word) for word in words]


class _Builder:
    """One method for each named rule of the grammar."""

    def _value(self, token: Token) -> Any:
        return token.value

    TYPE = ATTRIBUTE = DIALECT_ATTRIBUTE = ELEMENTS = SHAPE = KEY = VARIABLE = _value
    NUMBER = STRING = SYMBOL = _value

    def items(self, children: Children) -> Children:
        return children

    def function_type(self, children: Children) -> Type:
        return types.FunctionType(*children)

    def tensor_type(self, children: Children) -> Type:
        return types.TensorType(_sizes(children[0]), *children[1:])

    def memref_type(self, children: Children) -> Type:
        shape, element, *rest = children
        # A lone attribute of another dialect could be either; most are memory spaces.
        if len(rest) == 1 and not isinstance(rest[0], attrs.AffineMapAttr | attrs.StridedLayout):
            rest.insert(0, None)
        layout = rest[0] if rest else None
        if isinstance(layout, attrs.StridedLayout) and len(layout.strides) != len(shape):
            raise ReadError(f"this layout has {len(layout.strides)} strides for {len(shape)} dimensions")
        return types.MemRefType(_sizes(shape), element, *rest)

    def vector_type(self, children: Children) -> Type:
        words, element = children
        sizes = _sizes([word.strip("[]") for word in words])
        if sizes is None or None in sizes:
            raise ReadError("a vector's sizes must be numbers")
        return types.VectorType(sizes, element, [word[0] == "[" for word in words])

    def complex_type(self, children: Children) -> Type:
        return types.ComplexType(children[0])

    def tuple_type(self, children: Children) -> Type:
        return types.TupleType(children)

    def type_attribute(self, children: Children) -> Attribute:
        return attrs.TypeAttr(children[0])

    def number_attribute(self, children: Children) -> Attribute:
        literal = children[0]
        type_ = children[1] if children[1:] else types.F64 if "." in literal else types.I64
        if isinstance(type_, types.FloatType):
            check_float(literal)
            return attrs.FloatAttr(abbreviated(literal), type_)
        if len(literal) > MOST_DIGITS or isinstance(type_, types.DialectType):
            return attrs.TypedAttr(abbreviated(literal), type_, exact=False)
        # Without a type here, the op's syntax may give it a wider one.
        if children[1:]:
            check_range(integer_of(literal), type_)
        return attrs.IntegerAttr(integer_of(literal), type_)

    def string_attribute(self, children: Children) -> Attribute:
        return attrs.StringAttr(abbreviated(unquote(children[0])), *children[1:])

    def elements_attribute(self, children: Children) -> Attribute:
        keyword, body = children[0]
        if keyword == "dense" and children[1:]:
            check_elements(body, children[1])
        return attrs.ElementsAttr(keyword, body, children[1] if children[1:] else None)

    def dialect_attribute(self, children: Children) -> Attribute:
        return attrs.DialectAttr(*children[0], *children[1:])

    def symbol_attribute(self, children: Children) -> Attribute:
        return attrs.SymbolRefAttr(children)

    def array_attribute(self, children: Children) -> Attribute:
        return attrs.ArrayAttr(children)

    def dictionary_attribute(self, children: Children) -> Attribute:
        entries = dict(children)
        if len(entries) < len(children):
            raise ReadError("a key stands twice in this dictionary")
        return attrs.DictionaryAttr(entries)

    def entry(self, children: Children) -> tuple[str, Attribute]:
        return children[0], children[1] if children[1:] else attrs.UNIT

    def dense_array(self, children: Children) -> Attribute:
        def number(item: str | Attribute) -> int | float:
            if isinstance(item, Attribute):
                return attrs.is_true(item)
            if "." in item:
                return float(item)
            check_range(integer_of(item), children[0])
            return integer_of(item)

        return attrs.DenseArrayAttr([number(item) for item in children[1:]], children[0])

    def strided_layout(self, children: Children) -> Attribute:
        return attrs.StridedLayout(children[0], children[1] if children[1:] else 0)

    def negative(self, children: Children) -> str:
        return f"-{children[0]}"

    def integer(self, children: Children) -> int:
        return integer_of(children[0])

    def dynamic(self, _: Children) -> None:
        return None

    def inputs(self, children: Children) -> tuple[int, int]:
        dims = sum(isinstance(variable, Dim) for variable in children)
        return dims, len(children) - dims

    def affine_map(self, children: Children) -> Attribute:
        dims, symbols = children[0]
        return attrs.AffineMapAttr(dims, symbols, children[1:])

    def affine_set(self, children: Children) -> Attribute:
        dims, symbols = children[0]
        return attrs.IntegerSetAttr(dims, symbols, children[1:])

    def at_least(self, children: Children) -> tuple[AffineExpr, bool]:
        return self.subtract(children), False

    def at_most(self, children: Children) -> tuple[AffineExpr, bool]:
        return self.subtract(children[::-1]), False

    def equal(self, children: Children) -> tuple[AffineExpr, bool]:
        return self.subtract(children), True

    def add(self, children: Children) -> AffineExpr:
        return combine("+", *children)

    def subtract(self, children: Children) -> AffineExpr:
        return combine("+", children[0], self.negate(children[1:]))

    def negate(self, children: Children) -> AffineExpr:
        return combine("*", children[0], -1)

    def multiply(self, children: Children) -> AffineExpr:
        return combine("*", *children)

    def floordiv(self, children: Children) -> AffineExpr:
        return combine("floordiv", *children)

    def ceildiv(self, children: Children) -> AffineExpr:
        return combine("ceildiv", *children)

    def mod(self, children: Children) -> AffineExpr:
        return combine("mod", *children)


class _ReadyTokens(Lexer):
    def __init__(self, _: object) -> None:
        pass

    def lex(self, tokens: Iterator[Token]) -> Iterator[Token]:  # type: ignore[override]
        return tokens


@cache
def _grammar() -> tuple[Lark, dict[str, str]]:
    """The parser, and the terminal for each kind of lexeme."""
    # In the user's own cache folder: lark's default is a predictable file in the shared one.
    tables = user_cache_path("mlir-lens") / "terms.lalr"
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    parser = Lark(
        Path(__file__).with_name("terms.lark").read_text(encoding="utf-8"),
        start=["type", "attribute"],
        parser="lalr",
        lexer=_ReadyTokens,
        transformer=_Builder(),
        maybe_placeholders=False,
        cache=str(tables),
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse_term(lexemes: Iterable[Lexeme], start: str) -> Term:
    """`start` is "type" or "attribute"."""
    parser, terminals = _grammar()

    def tokens() -> Iterator[Token]:
        for kind, value, text in lexemes:
            token = Token(terminals.get(kind, "unknown"), text[:40])
            token.value = value
            yield token

    try:
        term: Any = parser.parse(tokens(), start)
    except UnexpectedToken as error:
        found = "end" if error.token.type == "$END" else f"'{error.token}'"
        raise ReadError(f"unexpected {found} in this {start}") from None
    except RecursionError:
        raise ReadError(f"this {start} is nested too deeply") from None
    assert isinstance(term, Term)
    return term
