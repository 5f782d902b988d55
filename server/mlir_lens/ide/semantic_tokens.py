"""Tells what each token is. Real files repeat the text between their names, so that is done once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mlir_lens.ide.outline import kind_of
from mlir_lens.ide.targets import op_holding, symbol_of, symbol_span
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.scopes import base_name
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.layout import statements_on
from mlir_lens.syntax.term_lexer import SHAPED_KEYWORDS, keyword_type
from mlir_lens.syntax.tokens import Token, is_directive, split_at_names, tokens_of
from mlir_lens.syntax.weights import LONG_LINE, stretches
from mlir_lens.text.positions import Encoding, column_to_units, span_on_line
from mlir_lens.workspace.document import Document

TYPES = (
    "variable", "parameter", "function", "namespace", "label", "type", "macro", "property", "keyword",
    "number", "string", "comment",
)  # fmt: skip
MODIFIERS = ("declaration", "defaultLibrary", "static")
(
    _VARIABLE, _PARAMETER, _FUNCTION, _NAMESPACE, _LABEL, _TYPE, _MACRO, _PROPERTY, _KEYWORD,
    _NUMBER, _STRING, _COMMENT,
) = range(len(TYPES))  # fmt: skip
_DECLARATION, _DEFAULT_LIBRARY, _STATIC = (1 << bit for bit in range(len(MODIFIERS)))

# A token's type and its modifiers.
_Style = tuple[int, int]
_PLAIN_USE = (_VARIABLE, 0)
_SYMBOL_STYLES = {"function": (_FUNCTION, 0), "module": (_NAMESPACE, 0), "global": (_VARIABLE, _STATIC)}
_SIGIL_STYLES = {"^": (_LABEL, 0), "#": (_MACRO, 0), "!": (_TYPE, 0), "/": (_COMMENT, 0)}


class _Piece(NamedTuple):
    """Text between two names, `lead` units of which precede its first token. `tail` starts with its last."""

    lead: int
    packed: list[int]
    tail: int


class _Roles:
    """What the tree says of the names on some lines."""

    def __init__(self) -> None:
        self.styles: dict[int, dict[str, _Style]] = {}
        # The op whose own text is on each line, or `None` if there are several.
        self.holders: dict[int, Operation | None] = {}
        self.declared: defaultdict[int, dict[str, _Style]] = defaultdict(dict)
        # The ops that start on each line, as spelled, and whether each is known.
        self.ops: dict[int, tuple[tuple[str, bool], ...]] = {}

    def note(self, op: Operation, line: int) -> None:
        parsed = op.parsed
        named, earlier = (parsed.spelling, parsed.definition is not None), self.ops.get(line, ())
        self.ops[line] = earlier if named in earlier else (*earlier, named)
        if parsed.alias:
            self.declared[line][parsed.alias.name] = (_SIGIL_STYLES[parsed.alias.name[0]][0], _DECLARATION)
        for result in op.results:
            self.declared[line][base_name(result.name)] = (_VARIABLE, _DECLARATION)
        arguments = {
            use.name: (_PARAMETER, 0) for use in op.operands if use.value and type(use.value.owner) is Block
        }
        for own in _own_lines(op, line) if op.height else (line,):
            self.styles.setdefault(own, arguments).update(arguments)
            self.holders[own] = op if self.holders.get(own, op) is op else None
        for region in op.regions:
            base = line + region.offset
            for block in region.blocks:
                label = block.label
                if label:
                    self.declared[base + label.offset][label.name] = (_LABEL, _DECLARATION)
                if label and label.parsed.region_arguments[0]:
                    lines: Iterable[int] = range(base + label.offset, base + label.offset + label.height + 1)
                else:
                    lines = [own for own in _own_lines(op, line) if own <= base]
                names = {value.name: (_PARAMETER, _DECLARATION) for value in block.arguments}
                for own in lines:
                    self.declared[own].update(names)


def _own_lines(op: Operation, line: int) -> Iterator[int]:
    start = line
    for region in op.regions:
        yield from range(start, line + region.offset + 1)
        start = line + region.offset + region.height
    yield from range(start, line + op.height + 1)


def semantic_tokens(document: Document, first: int, last: int, encoding: Encoding) -> list[int]:
    """The tokens of the lines `first` to `last`, packed as editors take them: five numbers for each.

    Those are its line and its start, both relative to the token before, its length, its index in `TYPES`,
    and a bit for each of `MODIFIERS`. A record for each token would take longer than all the rest.
    """
    last = min(last, len(document.buffer.lines) - 1)
    roles = _Roles()
    for op, line in statements_on(document.chunks, first, last):
        roles.note(op, line)
        checkpoint()
    packer = _Packer(document, roles, encoding)
    for line in range(first, last + 1):
        packer.add_line(line)
        checkpoint()
    return packer.packed


class _Packer:
    def __init__(self, document: Document, roles: _Roles, encoding: Encoding) -> None:
        self._document = document
        self._roles = roles
        self._encoding = encoding
        self._pieces: defaultdict[object, dict[str, _Piece]] = defaultdict(dict)
        self._previous_line = 0
        self.packed: list[int] = []

    def add_line(self, number: int) -> None:
        line = self._document.buffer.lines[number]
        start = len(self.packed)
        if len(line) <= LONG_LINE:
            self._add_stretch(number, line, 0, 0)
        else:
            gap = done = 0
            for left, right in stretches(line):
                skipped = left - done if line.isascii() else self._width(line[done:left])
                gap, done = self._add_stretch(number, line[left:right], left, gap + skipped), right
        if len(self.packed) > start:
            self.packed[start] = number - self._previous_line
            self._previous_line = number

    def _add_stretch(self, number: int, text: str, column: int, gap: int) -> int:
        """`gap` counts the units since the start of the line's last token, before and after."""
        packed, roles = self.packed, self._roles
        ops = roles.ops.get(number, ())
        pieces, styles, declared = self._pieces[ops], roles.styles.get(number, {}), roles.declared[number]
        parts = split_at_names(text)
        parts.append("")
        for index in range(0, len(parts), 2):
            between, name = parts[index], parts[index + 1]
            lead, tokens, tail = pieces.get(between) or pieces.setdefault(between, self._piece(between, ops))
            if tokens:
                packed += (0, gap + lead)
                packed += tokens
                gap = tail
            else:
                gap += tail
            # A grammar gives the parts of a RUN or CHECK line colours, which one token would paint over.
            if not name or (name[0] == "/" and is_directive(name)):
                break
            column += len(between) + len(name)
            if name[0] == "%":
                width = len(name)
                style = styles.get(name, _PLAIN_USE)
            else:
                width = self._width(name)
                style = self._style_of(name, number, column - len(name))
            kind, modifiers = declared.pop(name, style)
            packed += (0, gap, width, kind, modifiers)
            gap = width
        return gap

    def _width(self, text: str) -> int:
        return column_to_units(text, len(text), self._encoding)

    def _style_of(self, text: str, line: int, column: int) -> _Style:
        if text[0] == "@":
            return self._symbol_style(Token(text, span_on_line(line, column, column + len(text))))
        if text[0] == '"':
            return _op_style(text[1:-1], self._roles.ops.get(line, ())) or (_STRING, 0)
        return _SIGIL_STYLES[text[0]]

    def _symbol_style(self, name: Token) -> _Style:
        op = self._roles.holders.get(name.span.start.line) or op_holding(self._document, name)
        symbol = symbol_of(self._document, op, name)
        if symbol is None:
            return _FUNCTION, 0
        kind, modifiers = _SYMBOL_STYLES[kind_of(symbol)]
        defines = symbol is op and symbol_span(self._document, op) == name.span
        return kind, modifiers | (_DECLARATION if defines else 0)

    def _piece(self, text: str, ops: tuple[tuple[str, bool], ...]) -> _Piece:
        packed: list[int] = []
        done = 0
        for start, end, style in _styled(tokens_of(text), ops):
            packed += (0, self._width(text[done:start]), end - start, *style)
            done = start
        return _Piece(packed[1] if packed else 0, packed[2:], self._width(text[done:]))


def _op_style(word: str, ops: tuple[tuple[str, bool], ...]) -> _Style | None:
    known = dict(ops).get(word)
    return None if known is None else (_FUNCTION, _DEFAULT_LIBRARY if known else 0)


def _styled(tokens: list[Token], ops: tuple[tuple[str, bool], ...]) -> Iterator[tuple[int, int, _Style]]:
    """The start, end and style of each token between two names. `tensor<4xf32>` is one."""
    texts, index = [*(token.text for token in tokens), "", ""], 0
    while index < len(tokens):
        first = last = index
        style = _plain_style(tokens[index], texts[index + 1], ops)
        if texts[index] in SHAPED_KEYWORDS and texts[index + 1] == "<":
            style, last = (_TYPE, 0), index + 1
            last += texts[last + 1][-1:] == "x" and tokens[last + 1].kind == "dimensions"
            last += 2 * (texts[last + 2 : last + 3] == [">"])
        if style:
            yield tokens[first].span.start.column, tokens[last].span.end.column, style
        index = last + 1


def _plain_style(token: Token, following: str, ops: tuple[tuple[str, bool], ...]) -> _Style | None:
    word = token.text
    if token.kind != "word":
        return (_NUMBER, 0) if token.kind == "number" else None
    if following == "=":
        return _PROPERTY, 0
    if word in ("complex", "tuple") or keyword_type(word):
        return _TYPE, 0
    # An affine variable, or the rest of a list of sizes such as `4x8`.
    is_variable = word[0] in "dsx" and word[1:2].isdigit()
    return _op_style(word, ops) or (None if is_variable else (_KEYWORD, 0))
