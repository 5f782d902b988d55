"""Tells what each token is. Real files repeat the text between their names, so that is done once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mlir_lens.ide.outline import kind_of
from mlir_lens.ide.targets import op_holding, symbol_of, symbol_span
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.scopes import base_name
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.layout import statements_on
from mlir_lens.syntax.lexical import ANY_STRING, NUMBER, SUFFIX, SYMBOL, VALUE, WORD, pattern
from mlir_lens.syntax.marks import LONG_LINE, Mark, stretches
from mlir_lens.syntax.term_lexer import SHAPED_KEYWORDS, keyword_type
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

# Splits a line at the tokens whose style depends on the tree, and at those that could hide some.
_split = pattern(rf"({VALUE}|{SYMBOL}|{ANY_STRING}|//[^\r\n]*+|\^{SUFFIX})").split
_FIXED_TOKEN = pattern(
    rf"(?P<shaped>(?:{'|'.join(SHAPED_KEYWORDS)})<(?:[\d?*\[\]]+x)*+(?:\w+>)?)"
    rf"|(?P<extended>[#!]{SUFFIX})(?P<defined>(?=\s*=))?"
    rf"|(?P<word>{WORD})(?P<key>(?=\s*=(?!=)))?|{NUMBER}"
)
_AFFINE_VARIABLE = pattern(r"[ds]\d+|x\d.*")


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
        shape = op.shape
        named, earlier = (shape.spelling, shape.definition is not None), self.ops.get(line, ())
        self.ops[line] = earlier if named in earlier else (*earlier, named)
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
                if label and label.shape.region_arguments[0]:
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
        parts = _split(text)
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
            if not name:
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
            return self._symbol_style(Mark(text, span_on_line(line, column, column + len(text))))
        if text[0] == '"':
            return _op_style(text[1:-1], self._roles.ops.get(line, ())) or (_STRING, 0)
        return (_LABEL if text[0] == "^" else _COMMENT), 0

    def _symbol_style(self, mark: Mark) -> _Style:
        op = self._roles.holders.get(mark.span.start.line) or op_holding(self._document, mark)
        symbol = symbol_of(self._document, op, mark)
        if symbol is None:
            return _FUNCTION, 0
        kind, modifiers = _SYMBOL_STYLES[kind_of(symbol)]
        defines = symbol is op and symbol_span(self._document, op) == mark.span
        return kind, modifiers | (_DECLARATION if defines else 0)

    def _piece(self, text: str, ops: tuple[tuple[str, bool], ...]) -> _Piece:
        packed: list[int] = []
        done = 0
        for found in _FIXED_TOKEN.finditer(text):
            if style := _fixed_style(found, ops):
                packed += (0, self._width(text[done : found.start()]), len(found[0]), *style)
                done = found.start()
        return _Piece(packed[1] if packed else 0, packed[2:], self._width(text[done:]))


def _op_style(word: str, ops: tuple[tuple[str, bool], ...]) -> _Style | None:
    known = dict(ops).get(word)
    return None if known is None else (_FUNCTION, _DEFAULT_LIBRARY if known else 0)


def _fixed_style(found: re.Match[str], ops: tuple[tuple[str, bool], ...]) -> _Style | None:
    if found["shaped"]:
        return _TYPE, 0
    if found["extended"]:
        return _TYPE if found[0][0] == "!" else _MACRO, 0 if found["defined"] is None else _DECLARATION
    word = found["word"]
    if word is None:
        return _NUMBER, 0
    if found["key"] is not None:
        return _PROPERTY, 0
    if word in ("complex", "tuple") or keyword_type(word):
        return _TYPE, 0
    return _op_style(word, ops) or (None if _AFFINE_VARIABLE.fullmatch(word) else (_KEYWORD, 0))
