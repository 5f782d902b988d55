"""Minimal text edits on ops, which keep the file's indentation, line ends, comments and locations.

A statement is text whose lines are parted by "\\n", the first of them not indented. An op's own comments
are the comment lines directly above it and the comment at the end of its last line.
"""

from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.syntax.layout import label_span, operand_span, repeated_spans
from mlir_lens.syntax.lexical import code_of
from mlir_lens.syntax.source import CHUNK_MARKER
from mlir_lens.text.buffer import indentation, line_length, split_lines
from mlir_lens.text.edits import TextEdit, insert, merged
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document


def indentation_of(document: Document, op: Operation) -> str:
    return indentation(document.buffer.lines[op.line])


def indentation_step(document: Document, op: Operation) -> str:
    """One level of indentation, as the text around `op` has it."""
    nested = [*op.children[:1], op, *op.ancestors()][:-1]
    for inner, outer in pairwise(nested):
        deep, shallow = indentation_of(document, inner), indentation_of(document, outer)
        if deep != shallow and deep.startswith(shallow):
            return deep[len(shallow) :]
    return "  "


def _comment_in(line: str) -> str:
    line = line.rstrip()
    return line[len(code_of(line)) :]


def comments_within(document: Document, span: Span) -> list[str]:
    return [*filter(None, map(_comment_in, document.buffer.lines[span.start.line : span.end.line]))]


def starts_line(document: Document, position: Position) -> bool:
    return not document.buffer.lines[position.line][: position.column].strip(" \t\ufeff")


def ends_line(document: Document, position: Position) -> bool:
    """Whether at most a comment follows."""
    return not code_of(document.buffer.lines[position.line])[position.column :].strip()


def end_of_line(document: Document, line: int) -> Position:
    return Position(line, line_length(document.buffer.lines[line]))


def _first_own_line(document: Document, op: Operation) -> int:
    """For an op that starts its line: where the comments above it start."""
    lines, line = document.buffer.lines, op.line
    while line and lines[line - 1].lstrip().startswith("//") and not lines[line - 1].startswith(CHUNK_MARKER):
        line -= 1
    return line


def _as_lines(document: Document, statements: Iterable[str], indent: str) -> str:
    lines = [line for statement in statements for line in statement.split("\n")]
    return "".join((indent + line if line else "") + document.buffer.line_end for line in lines)


def _within_line(document: Document, at: Position, statements: Sequence[str], spaced: str) -> TextEdit:
    """`spaced` has a `{}` for each statement. One with a comment or several lines needs lines of its own."""
    if not any("\n" in text or _comment_in(text) for text in statements):
        return insert(at, "".join(map(spaced.format, statements)))
    indent = indentation(document.buffer.lines[at.line])
    return insert(at, document.buffer.line_end + _as_lines(document, statements, indent) + indent)


def insert_before(document: Document, op: Operation, statements: Sequence[str]) -> TextEdit:
    """Above the op and its comments."""
    if not starts_line(document, op.span.start):
        return _within_line(document, op.span.start, statements, "{} ")
    text = _as_lines(document, statements, indentation_of(document, op))
    return insert(Position(_first_own_line(document, op), 0), text)


def _insert_behind(document: Document, end: Position, statements: Sequence[str], indent: str) -> TextEdit:
    if not ends_line(document, end):
        return _within_line(document, end, statements, " {}")
    text = _as_lines(document, statements, indent)
    if end.line + 1 < len(document.buffer.lines):
        return insert(Position(end.line + 1, 0), text)
    line_end = document.buffer.line_end
    return insert(document.buffer.end, (line_end + text).removesuffix(line_end))


def insert_after(document: Document, op: Operation, statements: Sequence[str]) -> TextEdit:
    return _insert_behind(document, op.span.end, statements, indentation_of(document, op))


def insert_at_start(document: Document, block: Block, statements: Sequence[str]) -> TextEdit:
    if block.ops:
        return insert_before(document, block.ops[0], statements)
    owner, (line, column) = block.region.op, block.region.span.start
    opening = label_span(block).end if block.label else Position(line, column + 1)
    indent = indentation_of(document, owner) + indentation_step(document, owner)
    return _insert_behind(document, opening, statements, indent)


def _own_span(document: Document, op: Operation) -> Span:
    """The op with its own comments. On a shared line, a comment at the end is nobody's."""
    start, end = op.span
    if starts_line(document, start) and ends_line(document, end):
        first = _first_own_line(document, op)
        return Span(
            Position(first, len(indentation(document.buffer.lines[first]))), end_of_line(document, end.line)
        )
    return op.span


def remove_span(document: Document, span: Span) -> TextEdit:
    """Take out `span` with the blanks beside it, and its lines if it has them to itself."""
    start, end = span
    lines = document.buffer.lines
    before, after = lines[start.line][: start.column], lines[end.line][end.column :]
    if not before.strip() and not after.strip():
        span = Span(Position(start.line, 0), document.buffer.clamp(Position(end.line + 1, 0)))
    elif after.strip():
        span = Span(start, Position(end.line, end.column + len(indentation(after))))
    else:
        span = Span(Position(start.line, len(before.rstrip())), end)
    return TextEdit(span, "")


def remove(document: Document, op: Operation, with_comments: bool = False) -> TextEdit:
    """Take out the op and its location. Its comments stay, unless they go elsewhere with `statement_of`."""
    if with_comments:
        return remove_span(document, _own_span(document, op))
    return erase(document, op.span) if comments_within(document, op.span) else remove_span(document, op.span)


def erase(document: Document, span: Span) -> TextEdit:
    """Take out the code of `span`, and leave the comments in it."""
    comments, (start, end), lines = comments_within(document, span), span, document.buffer.lines
    if not comments:
        return TextEdit(span, "")
    new_line = document.buffer.line_end + indentation(
        lines[(end if starts_line(document, end) else start).line]
    )
    gap = " " if lines[start.line][: start.column][-1:].strip() else ""
    rest = new_line if lines[end.line][end.column :].strip() else ""
    return TextEdit(span, gap + new_line.join(comments) + rest)


def text_of(document: Document, span: Span, edits: Iterable[TextEdit] = ()) -> str:
    """The text of `span` after `edits`, which lie within it."""
    pieces, done = [], span.start
    for (start, end), text in merged(edits):
        pieces += [document.buffer.slice(Span(done, start)), text]
        done = end
    return "".join([*pieces, document.buffer.slice(Span(done, span.end))])


def statement_of(document: Document, op: Operation, edits: Iterable[TextEdit] = ()) -> str:
    """The op with its comments as a statement, after `edits` to its text."""
    indent = indentation_of(document, op)
    lines = split_lines(text_of(document, _own_span(document, op), edits))
    return "\n".join(line[: line_length(line)].removeprefix(indent) for line in lines)


def replace_operand(operand: Operand, name: str) -> list[TextEdit]:
    return [TextEdit(span, name) for span in (operand_span(operand), *repeated_spans(operand))]


def replace_uses(value: Value, name: str, spared: Container[Operand] = ()) -> list[TextEdit]:
    """`spared` are the uses that another edit removes or rewrites."""
    changed = [use for use in value.uses if use not in spared and use.name != name]
    return [edit for use in changed for edit in replace_operand(use, name)]
