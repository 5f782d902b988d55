"""The blanks between the tokens of a statement. Where ops differ in that, one blank or none stays."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.parsed import Parsed
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax import layout
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.syntax.templates import blank
from mlir_lens.syntax.term_lexer import SHAPED_KEYWORDS
from mlir_lens.syntax.tokens import CLOSERS, OPENERS, Token, tokens_in
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.buffer import line_length
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span, span_on_line

_BUILTIN = (*SHAPED_KEYWORDS, "complex", "tuple", "dense", "array", "strided", "affine_map", "affine_set")
# Words that MLIR joins to the parenthesis after them, and those that it sets apart from one.
_JOINED = ("ins", "outs", "iter_args", "shared_outs", "loc")
_APART = ("to", "step", "in", "scf.forall", "scf.parallel", "scf.while", "affine.parallel")


class _Bracket(NamedTuple):
    """An open bracket, and the token before it."""

    opener: str
    head: str

    @property
    def is_foreign(self) -> bool:
        """A dialect reads what is in it, and one that MLIR does not know keeps the blanks as data."""
        return self.head == "loc" or (self.opener == "<" and self.head not in (*_BUILTIN, ")"))


def spacing_edits(chunk: Chunk, rows: range) -> Iterator[TextEdit]:
    first, last = chunk.first_line + rows.start, chunk.first_line + rows.stop - 1
    # Real files repeat their lines but for the names.
    tidy: set[tuple[object, ...]] = set()
    for op, _ in layout.statements_on([chunk], first, last):
        for parsed, spans, is_label in _texts_of(op):
            checkpoint()
            numbers = [number for start, end in spans for number in range(start.line, end.line + 1)]
            lines = [chunk.lines[number - chunk.first_line] for number in numbers]
            if any(len(line) > LONG_LINE for line in lines):
                continue
            key = (parsed, *(blank(line)[0] for line in lines))
            if key not in tidy:
                edits = [*_Spacer(chunk, op, is_label).edits(spans)]
                tidy.update(() if edits else [key])
                yield from (edit for edit in edits if first <= edit.span.start.line <= last)


def _texts_of(op: Operation) -> Iterator[tuple[Parsed, list[Span], bool]]:
    """The op's own text and its labels, as far as we know their syntax."""
    if op.parsed.understood or op.parsed.alias:
        yield op.parsed, layout.own_spans(op), False
    for block in (block for region in op.regions for block in region.blocks):
        if block.label and not block.label.parsed.problem:
            yield block.label.parsed, [layout.label_span(block)], True


def _brace(line: int, column: int) -> Token:
    """That of a region, which is spaced unlike that of a dictionary."""
    return Token("region", span_on_line(line, column, column + 1))


class _Spacer:
    def __init__(self, chunk: Chunk, op: Operation, is_label: bool) -> None:
        self._chunk = chunk
        self._op = op
        self._is_label = is_label
        self._arguments = {value.name for value in op.arguments}
        self._open: list[_Bracket] = []
        self._in_results = bool(op.parsed.result_groups) and not is_label
        self._in_sizes = False
        self._around_equals: str | None = None

    def edits(self, spans: Sequence[Span]) -> Iterator[TextEdit]:
        chunk = self._chunk
        for number, span in enumerate(spans):
            tokens = [*tokens_in(chunk.lines, span, first_line=chunk.first_line)]
            # Each text but the first follows a region, and each but the last precedes one.
            before = _brace(span.start.line, span.start.column - 1) if number else None
            if number + 1 < len(spans):
                tokens.append(_brace(*span.end))
            for token in tokens:
                if before and token.kind != "comment" and not any(it.is_foreign for it in self._open):
                    yield from self._gap_edit(before, token)
                self._follow(before.text if before else "", token.text)
                before = token
            if before and before.kind != "comment":
                yield from self._trailing_edit(before.span.end)

    def _follow(self, before: str, text: str) -> None:
        if text in OPENERS:
            self._open.append(_Bracket(text, before))
        elif text in CLOSERS and self._open and (text != ">" or self._open[-1].opener == "<"):
            self._open.pop()
        self._in_results &= text != "="
        self._in_sizes = (
            before in SHAPED_KEYWORDS if text == "<" else self._in_sizes and text not in (",", ">")
        )

    def _gap_edit(self, before: Token, after: Token) -> Iterator[TextEdit]:
        start, end = before.span.end, after.span.start
        if start.line != end.line:
            yield from self._trailing_edit(start) if before.kind != "comment" else ()
            return
        old = self._chunk.lines[start.line - self._chunk.first_line][start.column : end.column]
        new = self._gap(before, after)
        if old != (new := " " * bool(old) if new is None else new):
            yield TextEdit(Span(start, end), new)

    def _trailing_edit(self, end: Position) -> Iterator[TextEdit]:
        line = self._chunk.lines[end.line - self._chunk.first_line]
        if line[end.column : line_length(line)].isspace():
            yield TextEdit(span_on_line(end.line, end.column, line_length(line)), "")

    def _gap(self, before: Token, after: Token) -> str | None:
        """`None` where it depends on the op."""
        left, right = before.text, after.text
        inside = self._open[-1] if self._open else _Bracket("", "")
        if self._in_sizes or left in ("(", "[", "::") or right in (",", ")", "]", "::"):
            return ""
        if "region" in (left, right):
            return " "
        if inside.opener == "<" and (left == "<" or right == ">"):
            return ""
        if right == ":":
            return self._gap_before_colon(before, inside)
        if left == ":" and self._in_results:
            return ""
        if inside.opener == "(" and any(outer.head == "dense" for outer in self._open):
            return None
        if left in (",", ":", "->") or right == "->":
            return " "
        if right == "=":
            # Ops differ in `keyword = value`.
            self._around_equals = None if before.kind == "word" and inside.opener != "{" else " "
        if "=" in (left, right):
            return self._around_equals
        if left == "{" or right == "}":
            return None if self._op.name in ("linalg.map", "linalg.reduce") else ""
        if right == "<":
            return "" if left in _BUILTIN else None
        if right == "(" and (left in _JOINED or before.kind in ("label", "symbol") or left in _APART):
            return " " * (left in _APART)
        if left in (")", "]", "}", ">") and after.kind in ("word", "value") and not self._open:
            return " "
        return " " if right == "{" and not self._open and before.kind != "word" else None

    def _gap_before_colon(self, before: Token, inside: _Bracket) -> str | None:
        if self._in_results or self._is_label or inside.head in ("array", "strided"):
            return ""
        if before.text in self._arguments or (
            before.kind == "value" and inside.head[:1] == "@" and self._op.symbol
        ):
            return "" if inside.head[:1] == "@" else None
        # A case of a switch.
        return (
            None if before.kind == "word" or (before.kind == "number" and self._op.parsed.successors) else " "
        )
