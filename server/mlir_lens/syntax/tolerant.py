"""Reads an op whose syntax we do not know, or that is broken, by its tokens alone.

It finds the op's end, its regions, the values, blocks and symbols that it mentions, and the names
that it defines for its regions. It states no types, except those written as `%argument: type`.
"""

from mlir_lens.ir.attributes import ArrayAttr, Attribute, StringAttr, SymbolRefAttr
from mlir_lens.ir.shapes import Named, Shape
from mlir_lens.ir.types import Type
from mlir_lens.syntax import lexical
from mlir_lens.syntax.cursor import Cursor
from mlir_lens.syntax.lexical import VALUE_NAME, ReadError, next_token, pattern
from mlir_lens.syntax.parser import LABEL, OpParser
from mlir_lens.text.buffer import indentation

# The attribute that holds the symbols which an op that is not understood mentions.
MENTIONED_SYMBOLS = "mentioned symbols"

_SYMBOL = pattern(lexical.SYMBOL)
_VISIBILITY = pattern(r"(?:private|public|nested)\b")
_REGION_START = pattern(
    rf"\^|{lexical.RESULTS.pattern}|{lexical.STRING}\s*\(|(?:[\w$]+\.)*(?:return|yield)\b"
    rf"|{lexical.WORD}\s*(?![\s=,}}]|$)"
)
_LONE_OP = pattern(r"[A-Za-z_]\w*\.[\w$.]+\s*(?://|$)")
_BOUND = pattern(rf"{lexical.VALUE}(?:\s*=(?!=)|\s+in\b|(?:\s*,\s*{lexical.VALUE})*\s*\)\s*(?:=|in\b))")
_TYPED = pattern(rf"{lexical.VALUE}\s*:(?!:)")
_CONTINUED = (",", ":", "=", "->", "(", "[", "<")
_BINDING_WORDS = ("as", "->")


def read_loosely(parser: OpParser, shape: Shape) -> None:
    _LooseOp(parser).read(shape)


class _LooseOp:
    def __init__(self, parser: OpParser) -> None:
        self._parser = parser
        self._indent = len(indentation(parser.lines[parser.origin[0]]))
        self._open: list[str] = []
        self._previous = ""
        self._uses: list[int] = []
        # Names that are defined here if a region follows, and used otherwise.
        self._bound: list[Named] = []
        self._symbols: list[Attribute] = []

    def read(self, shape: Shape) -> None:
        parser = self._parser
        words = []
        while len(words) < 3 and parser.row == parser.end_row and (word := parser.peek_keyword()):
            words.append(word)
            self._previous = parser.skip_token()
        leading_symbol = parser.row == parser.end_row and parser.look(_SYMBOL) is not None
        while not self._at_end():
            self._step(in_signature=leading_symbol and not parser.result_groups)
        # Where such an op ends, and what its braces are, depends on the lines that follow.
        if self._open or self._previous in _CONTINUED or parser.end_row != parser.origin[0]:
            parser.repeatable = False
        declares = any(map(_VISIBILITY.fullmatch, words)) or shape.spelling.endswith(("func", "extern"))
        if leading_symbol and not parser.result_groups and self._defines_symbol(shape, declares):
            name = self._symbols.pop(0)
            assert isinstance(name, SymbolRefAttr)
            parser.attributes["sym_name"] = StringAttr(name.path[0])
        if not (declares and leading_symbol):
            self._uses += [named.slot for named in self._bound]
        if self._symbols:
            parser.attributes[MENTIONED_SYMBOLS] = ArrayAttr(self._symbols)
        parser.operands("operands", sorted(self._uses), None)
        parser.results = [None] * parser.named_results

    def _defines_symbol(self, shape: Shape, declares: bool) -> bool:
        if shape.definition:
            return "Symbol" in shape.definition.traits or "SymbolOpInterface" in shape.definition.traits
        return declares or bool(self._parser.regions) or not (self._uses or "call" in shape.spelling)

    def _at_end(self) -> bool:
        parser = self._parser
        in_braces = "{" in self._open
        if not parser.text and in_braces and parser.row < parser.limit:
            parser.text = parser.lines[parser.row]
        if not parser.text:
            return True
        if in_braces or (parser.end_row, parser.end_column) == parser.origin:
            return False
        if parser.peek("}"):
            return True
        if parser.row == parser.end_row:
            return False
        deeper = parser.column > self._indent
        if parser.look(lexical.LIKELY_START):
            return not (deeper and (bool(self._open) or self._previous in _CONTINUED))
        starts_anew = parser.peek_keyword() not in (None, "else", "do", "attributes") or parser.at_use()
        return starts_anew and not deeper and not (self._open and self._previous in _CONTINUED)

    def _step(self, in_signature: bool) -> None:
        parser = self._parser
        previous, self._previous = self._previous, ""
        if parser.look(VALUE_NAME):
            self._value(previous, in_signature and bool(self._open) and not parser.regions)
        elif parser.look(LABEL):
            parser.successor()
        elif parser.look(_SYMBOL):
            path = [parser.symbol_name()]
            while parser.accept("::") and parser.look(_SYMBOL):
                path.append(parser.symbol_name())
            self._symbols.append(SymbolRefAttr(path))
        elif parser.peek("{") and self._opens_region(previous):
            parser.region(self._bound)
            self._bound = []
        else:
            self._previous = token = parser.skip_token()
            if token in ("(", "[", "{"):
                self._open.append(token)
            elif token == "}" and "{" in self._open:
                while self._open.pop() != "{":
                    pass
            elif token in (")", "]") and self._open and self._open[-1] != "{":
                self._open.pop()

    def _value(self, previous: str, in_signature: bool) -> None:
        parser = self._parser
        typed = parser.look(_TYPED)
        glued = (
            typed is not None and not typed[-2].isspace() and previous in ("(", ",", "[") and bool(self._open)
        )
        if not (glued or (typed and in_signature) or previous in _BINDING_WORDS or parser.look(_BOUND)):
            self._uses.append(parser.use())
            return
        slot = parser.use("argument")
        self._bound.append(Named(slot, self._stated_type() if typed else None))

    def _stated_type(self) -> Type | None:
        """The type after the colon that comes next. Its tokens are left to be skipped like any others."""
        parser = self._parser
        ahead = Cursor(parser.lines, parser.row, parser.column, parser.limit, parser.terms)
        try:
            ahead.expect(":")
            return ahead.type()
        except ReadError:
            return None

    def _opens_region(self, previous: str) -> bool:
        parser = self._parser
        row, column = next_token(parser.lines, parser.row, parser.column + 1, parser.limit)
        if row >= parser.limit or previous in ("<", "attributes"):
            return False
        line = parser.lines[row]
        if row > parser.row and (line.startswith("}", column) or _LONE_OP.match(line, column)):
            return previous != "=" and "{" not in self._open
        return _REGION_START.match(line, column) is not None
