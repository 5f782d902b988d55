"""Reads an op whose syntax we do not know, or that is broken, by its tokens alone.

It finds the op's end, its regions, the values, blocks and symbols that it mentions, and the names
that it defines for its regions. It states no types, except those written as `%argument: type`.
A name that could be a use or a definition is taken as a use, so that a rename does not miss it.
"""

from mlir_lens.ir.attributes import ArrayAttr, StringAttr, SymbolRefAttr
from mlir_lens.ir.parsed import Named, Parsed
from mlir_lens.ir.types import Type
from mlir_lens.syntax import lexical
from mlir_lens.syntax.cursor import Cursor, PartKind
from mlir_lens.syntax.lexical import VALUE, VALUE_NAME, WORD, ReadError, next_token, pattern, skip_brackets
from mlir_lens.syntax.parser import LABEL, OpParser
from mlir_lens.text.buffer import indentation

# The attribute that holds the symbols which an op that is not understood mentions.
MENTIONED_SYMBOLS = "mentioned symbols"

_SYMBOL = pattern(lexical.SYMBOL)
_VISIBILITIES = {"private", "public", "nested"}
_MODIFIER = pattern(rf'{WORD}(?!<)|"(?:private|public)"')
_DECLARING_OP = pattern(r"\.(?:func|extern|import)\b")
REFERRING_OP = pattern(
    r"(?<![a-z])(?:call|invoke|launch|enable|transition|ifdef|layerblock|instance|instantiate|store|get|set"
    r"|bind|include|entry|config)(?![a-z])|\.(?:ref|dispatch|macro\.def)$|^vm\.export$"
)

_REGION_START = pattern(
    rf"\^|{lexical.RESULTS.pattern}|{lexical.STRING}\s*\(|(?:[\w$]+\.)*(?:return|yield)\b(?!\s*=)"
    rf"|\w+\.[\w$.]++\s*+(?![=,}}]|//|$)|\w++\s++(?![=,}}]|:\s*\^|//|$|{VALUE}\[)"
)
_LONE_OP = pattern(r"[A-Za-z_]\w*\.[\w$.]+\s*(?://|$)")
_ENTRY = pattern(rf"(?:{WORD}|{lexical.STRING})\s*[=,}}]")
_EMPTY_BRACES = pattern(r"\{\s*\}(?!\s*\{)")
_TERM_HEAD = pattern(rf"(?:[#!]{lexical.SUFFIX}|{WORD})<")

_CONTINUED = (",", ":", "=", "->", "(", "[", "<")
_CLAUSE = pattern(rf"(?:else|do|attributes|case|default|kernel)\b|{WORD}(?:[:<]|\s*[(\[={{])")
_ASSIGNMENT = pattern(rf"{lexical.RESULTS.pattern}(?![%\d-])")

_EQUALS = r"\s*=(?![=>])"
_ASSIGNED = pattern(rf"{VALUE}(?:{_EQUALS}|\s+in\b|(?:\s*,\s*{VALUE}){{,64}}\s*\)(?:{_EQUALS}|\s*in\b))")
_TYPED = pattern(rf"{VALUE}\s*:(?!:)")
# What stands before lists that name operands, and before those that name a region's arguments.
_OPERAND_LISTS = ("ins", "outs")
_ARGUMENT_LISTS = ("=", "count", "workgroups", "reducer", "entryEn")


def read_loosely(parser: OpParser, parsed: Parsed) -> bool:
    """Whether some syntax could spell an op like this: its brackets match and it is not cut short."""
    op = _LooseOp(parser)
    op.read(parsed)
    return op.is_whole


class _Bracket:
    """An open bracket, the token before it, and the names that stand directly in it."""

    __slots__ = ("before", "is_mixed", "is_spaced", "names", "opener")

    def __init__(self, opener: str, before: str) -> None:
        self.opener = opener
        self.before = before
        self.names: list[Named] = []
        # Whether some name has no type of its own, and whether some has a space before its colon.
        self.is_mixed = self.is_spaced = False

    def reads_like_arguments(self) -> bool:
        if self.before in _ARGUMENT_LISTS:
            return not self.is_mixed or self.before == "entryEn"
        if self.is_mixed or self.before in _OPERAND_LISTS:
            return False
        return not self.is_spaced or (len(self.names) > 1 and self.before.isidentifier())


class _LooseOp:
    def __init__(self, parser: OpParser) -> None:
        self.is_whole = True
        self._parser = parser
        self._indent = len(indentation(parser.lines[parser.origin[0]]))
        self._open: list[_Bracket] = []
        self._braces = 0
        self._previous = self._before_previous = ""
        # Up to where we are within the angle brackets of a type or an attribute.
        self._term_end = self._unclosed_until = (0, 0)
        self._in_signature = False
        self._uses: list[int] = []
        # Names that are defined here if a region follows, and used otherwise.
        self._bound: list[Named] = []
        # The same, unless that region names its own arguments.
        self._listed: list[Named] = []
        # Names bound by `=` go on to hold in later regions, as in a loop's condition and body.
        self._assigned: list[Named] = []
        self._symbols: list[SymbolRefAttr] = []

    def read(self, parsed: Parsed) -> None:
        parser = self._parser
        modifiers = self._modifiers()
        named = parser.row == parser.end_row and bool(parser.look(_SYMBOL)) and not parser.result_groups
        may_define = self._in_signature = named and not REFERRING_OP.search(parsed.spelling)
        while not self._at_end():
            self._step()
        if self._open or self._previous in _CONTINUED:
            self.is_whole = False
        # Where such an op ends, and what its braces are, depends on the lines that follow.
        if not self.is_whole or parser.end_row != parser.origin[0]:
            parser.repeatable = False
        while self._open:
            self._close()
        self._uses += [name.slot for name in self._bound + self._listed]
        declares = bool(modifiers & _VISIBILITIES or (may_define and _DECLARING_OP.search(parsed.spelling)))
        if named and self._defines_symbol(parsed, declares, may_define):
            parser.attributes["sym_name"] = StringAttr(self._symbols.pop(0).path[0])
            # The names in a function's signature are its own, whether or not it has a body.
            self._uses = [] if declares else self._uses
        if self._symbols:
            parser.attributes[MENTIONED_SYMBOLS] = ArrayAttr(self._symbols)
        parser.operands("operands", sorted(self._uses), None)
        parser.results = [None] * parser.named_results
        self._mark_arguments()

    def _mark_arguments(self) -> None:
        """Each name was noted as a use, because its role was not yet known."""
        tokens = self._parser.tokens or []
        names = [index for index, token in enumerate(tokens) if token.kind in ("result", "use")]
        for placed in self._parser.regions if tokens else ():
            for slot, _ in placed.arguments:
                tokens[names[slot]] = tokens[names[slot]]._replace(kind="argument")

    def _modifiers(self) -> set[str]:
        """The words between the op's name and what may be the name of its symbol."""
        parser = self._parser
        words = set()
        while parser.row == parser.end_row and (word := parser.accept_match(_MODIFIER, "other")):
            words.add(word.strip('"'))
            self._previous = word
        return words

    def _defines_symbol(self, parsed: Parsed, declares: bool, may_define: bool) -> bool:
        if parsed.definition:
            return "Symbol" in parsed.definition.traits or "SymbolOpInterface" in parsed.definition.traits
        stands_alone = bool(self._parser.regions) or not self._uses
        return len(self._symbols[0].path) == 1 and (declares or (may_define and stands_alone))

    def _at_end(self) -> bool:
        parser = self._parser
        if self._braces:
            parser.resume()
        if not parser.text:
            return True
        if self._braces or (parser.end_row, parser.end_column) == parser.origin:
            return False
        if parser.peek("}"):
            return True
        if parser.row == parser.end_row:
            return False
        deeper = parser.column > self._indent
        after_brace = parser.lines[parser.end_row].endswith("}", 0, parser.end_column)
        unfinished = (bool(self._open) and not after_brace) or self._previous in _CONTINUED
        if parser.look(lexical.LIKELY_START) or parser.look(_ASSIGNMENT):
            return not (deeper and unfinished)
        starts_anew = parser.at_use() or (parser.peek_keyword() is not None and not parser.look(_CLAUSE))
        return starts_anew and not deeper and self._previous not in _CONTINUED

    def _step(self) -> None:
        parser = self._parser
        token = ""
        if parser.look(VALUE_NAME):
            self._value()
            token = "%"
        elif parser.look(LABEL):
            parser.successor()
        elif parser.look(_SYMBOL):
            path = [parser.symbol_name()]
            while parser.accept("::") and parser.look(_SYMBOL):
                path.append(parser.symbol_name())
            self._symbols.append(SymbolRefAttr(path))
        elif parser.peek("{") and self._opens_region():
            self._region()
        elif not self._skip_term():
            token = parser.skip_token()
            if token in ("(", "[", "{"):
                self._open.append(_Bracket(token, self._previous))
                self._braces += token == "{"
            elif token == "}" and self._braces:
                while self._close() != "{":
                    self.is_whole = False
            elif token in (")", "]"):
                opener = self._close() if self._open and self._open[-1].opener != "{" else ""
                self.is_whole &= opener + token in ("()", "[]")
        self._before_previous, self._previous = self._previous, token

    def _skip_term(self) -> bool:
        """Skip `name<…>` if it ends on its line and mentions no value or symbol."""
        parser = self._parser
        row, start = place = parser.row, parser.column
        head = parser.look(_TERM_HEAD)
        if not head or place < max(self._term_end, self._unclosed_until):
            return False
        try:
            self._term_end = _, end = skip_brackets(parser.lines, row, start + len(head) - 1, row + 1)
        except ReadError:
            self._unclosed_until = row + 1, 0
            return False
        if parser.text.find("%", start, end) >= 0 or parser.text.find("@", start, end) >= 0:
            return False
        kind: PartKind = "type" if parser.at_type() else "attribute"
        if kind == "type" and parser.tokens is not None:
            # Whoever gets a type's token may read it.
            try:
                parser.terms.type(parser.text[start:end])
            except ReadError:
                kind = "other"
        parser.move_past(row, end, kind)
        return True

    def _close(self) -> str:
        bracket = self._open.pop()
        self._braces -= bracket.opener == "{"
        if bracket.reads_like_arguments():
            self._listed += bracket.names
        else:
            self._uses += [name.slot for name in bracket.names]
        return bracket.opener

    def _value(self) -> None:
        parser = self._parser
        typed, assigned = parser.look(_TYPED), parser.look(_ASSIGNED) is not None
        slot = parser.use()
        type_, has_value = self._stated_type() if typed else (None, False)
        name = Named(slot, type_)
        bracket = self._open[-1] if self._open else None
        mapped = self._previous == "as" or (
            bracket and (self._before_previous, self._previous) == ("%", "->")
        )
        if bracket and typed and self._in_signature:
            self._bound.append(name)
        elif assigned or (bracket and has_value) or mapped:
            self._bound.append(name)
            self._assigned += [] if mapped else [name]
        elif bracket and bracket.opener != "{" and self._previous in ("(", "[", ","):
            bracket.names.append(name)
            bracket.is_mixed |= not typed
            bracket.is_spaced |= typed is not None and typed[-2].isspace()
        else:
            self._uses.append(slot)

    def _stated_type(self) -> tuple[Type | None, bool]:
        """The type after the colon that comes next, and whether `=` follows. It consumes nothing."""
        parser = self._parser
        ahead = Cursor(parser.lines, parser.row, parser.column, parser.limit, parser.terms)
        try:
            ahead.expect(":")
            return ahead.type(), ahead.row == ahead.end_row and ahead.peek("=")
        except ReadError:
            return None, False

    def _opens_region(self) -> bool:
        parser = self._parser
        row, column = next_token(parser.lines, parser.row, parser.column + 1, parser.limit)
        in_term = (parser.row, parser.column) < self._term_end
        if row >= parser.limit or in_term or self._previous in ("<", "attributes"):
            return False
        line = parser.lines[row]
        if row > parser.row and (line.startswith("}", column) or _LONE_OP.match(line, column)):
            return self._previous != "=" and not self._braces
        # A body stays one while its first statement is half typed.
        if row > parser.row and (line[column] == "%" or (self._in_signature and not self._open)):
            return not _ENTRY.match(line, column)
        if parser.look(_EMPTY_BRACES):
            return bool(self._bound or self._listed) and not self._open
        return _REGION_START.match(line, column) is not None

    def _region(self) -> None:
        parser = self._parser
        arguments = sorted(self._bound + self._listed) or [*self._assigned]
        parser.region(arguments)
        blocks = parser.regions[-1].region.blocks
        if blocks and blocks[0].label and blocks[0].label.parsed.region_arguments[0]:
            self._uses += [name.slot for name in self._listed]
            arguments.clear()
        defined = {name.slot for name in arguments}
        self._assigned = [name for name in self._assigned if name.slot in defined]
        self._bound, self._listed, self._in_signature = [], [], False
