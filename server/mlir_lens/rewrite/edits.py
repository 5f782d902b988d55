"""The text edits that make the source say what a rewriter has made of its tree.

Only what changed is printed. All other text stays as it is, and moves along with the op that holds it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mlir_lens.ir.nodes import Block, Operation, Region
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.printing.lines import Lines, reindented
from mlir_lens.rewrite.printing.statements import label_text, own_text
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.rewrite.tree import Anchor
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, edited_pieces
from mlir_lens.text.positions import Position, Span


class Change(NamedTuple):
    """`origin` is the source line that new lines are for. With none they stand for the replaced ones."""

    edit: TextEdit
    origin: int | None = None


def changes(rewriter: Rewriter) -> list[Change]:
    """In order. They may touch, but do not overlap."""
    printer = _Printer(rewriter)
    return _in_order(change for root in printer.roots for change in printer.within(root))


def text_edits(rewriter: Rewriter) -> list[TextEdit]:
    """As small as they can be, and no two touch, so that every editor applies them alike."""
    joined: list[tuple[Span, list[str]]] = []
    for (span, text), _ in changes(rewriter):
        if joined and joined[-1][0].end == span.start:
            joined[-1] = Span(joined[-1][0].start, span.end), joined[-1][1]
            joined[-1][1].append(text)
        else:
            joined.append((span, [text]))
    edits = (_narrowed(rewriter.buffer, TextEdit(span, "".join(texts))) for span, texts in joined)
    return [edit for edit in edits if edit.text or edit.span.start != edit.span.end]


def rewritten_pieces(rewriter: Rewriter) -> list[str]:
    """The whole new text, with no copy of the lines that stay."""
    return edited_pieces(rewriter.buffer, [change.edit for change in changes(rewriter)])


def source_lines(buffer: TextBuffer, made: Iterable[Change]) -> list[int]:
    """For each line after the changes, the source line where its line end belongs."""
    lines: list[int] = []
    done = 0
    for ((start, end), text), origin in sorted(made, key=lambda change: change.edit.span):
        checkpoint()
        lines += range(done, start.line)
        for number in range(text.count("\n") + text.count("\r") - text.count("\r\n")):
            lines.append(min(start.line + number, end.line) if origin is None else origin)
        done = end.line
    return [*lines, *range(done, len(buffer.lines))]


def _in_order(found: Iterable[Change]) -> list[Change]:
    """Two ops on one line may both claim the blanks between them."""
    ordered = sorted(found, key=lambda change: change.edit.span)
    done = Position(0, 0)
    for index, ((span, text), origin) in enumerate(ordered):
        if span.start < done:
            span = Span(done, max(done, span.end))
            ordered[index] = Change(TextEdit(span, text), origin)
        done = span.end
    return ordered


def _narrowed(buffer: TextBuffer, edit: TextEdit) -> TextEdit:
    """Leaves out what stays at either end of the first and the last line."""
    old, new = buffer.pieces(edit.span), edit.text
    head = _shared_length(old[0].rstrip("\r\n"), new)
    rest = old[-1][head:] if len(old) == 1 else old[-1]
    tail = _shared_length(rest[:-1000:-1], new[head:][:-1000:-1])
    start, end = edit.span
    span = Span(Position(start.line, start.column + head), Position(end.line, end.column - tail))
    return TextEdit(span, new[head : len(new) - tail])


def _shared_length(first: str, second: str) -> int:
    shortest = min(len(first), len(second), 1000)
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


class _Printer:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._tree, self._buffer = rewriter, rewriter.tree, rewriter.buffer
        self._lines = Lines(rewriter.buffer)
        self._steps: dict[Block, str] = {}
        tree = self._tree
        # The ops that have changed, or hold one that has.
        self._reached: set[Operation] = set()
        self.roots: list[Operation] = []
        owners = [block.region.op for block in (*tree.source_ops, *tree.source_labels)]
        for op in (*tree.respelled, *owners, *(region.op for region in tree.regrown)):
            while op not in self._reached:
                self._reached.add(op)
                if op.is_root:
                    self.roots.append(op)
                    break
                op = op.block.region.op

    def within(self, op: Operation) -> list[Change]:
        """To the text of an op of the source."""
        checkpoint()
        found = [] if op.is_root or op not in self._tree.respelled else [*self._own_changes(op)]
        for region in op.regions:
            if region not in self._tree.new:
                found += self._region_changes(region)
        return found

    def _own_changes(self, op: Operation) -> Iterator[Change]:
        (start, end), parts = op.span, own_text(op, self._tree)
        text = parts[0]
        for region, following in zip(op.regions, parts[1:], strict=True):
            if region in self._tree.new:
                text += self._new_region(region, self._lines.indent_of(op.line)) + following
            else:
                yield from self._replacement(Span(start, region.span.start), text)
                start, text = region.span.end, following
        # A comment at the end needs its line end only if more code follows.
        is_open = text[-1:].isspace() and not self._buffer.lines[end.line][end.column :].strip()
        yield from self._replacement(Span(start, end), text.rstrip() if is_open else text)

    def _replacement(self, span: Span, text: str) -> Iterator[Change]:
        if text != self._buffer.slice(span):
            yield Change(TextEdit(span, text))

    def _region_changes(self, region: Region) -> list[Change]:
        found: list[Change] = []
        for block in region.blocks:
            if block in self._tree.new:
                indent = self._lines.indent_of(region.op.line)
                label = (
                    [label_text(block, self._tree, self._rewriter.composer_for(region.op))]
                    if block.label
                    else []
                )
                found += map(
                    Change, self._lines.insert_before_brace(_brace(region), label, indent) if label else ()
                )
                found += self._insertions(Anchor("end", block), block.ops) if block.ops else ()
                continue
            if block in self._tree.source_labels:
                found += self._label_changes(block)
            if block in self._tree.source_ops:
                found += self._block_changes(block)
            for op in block.ops:
                if op in self._reached and op not in self._tree.anchors:
                    found += self.within(op)
        return found

    def _label_changes(self, block: Block) -> Iterator[Change]:
        source, owner = self._tree.source_labels[block], block.region.op
        text = label_text(block, self._tree, self._rewriter.composer_for(owner)) if block.label else ""
        if source:
            yield from (
                self._replacement(source.span, text)
                if text
                else [Change(self._lines.remove_code(source.span))]
            )
        elif text:
            line, column = block.region.span.start
            indent = self._lines.indent_of(owner.line)
            yield from map(Change, self._lines.insert_behind(Position(line, column + 1), [text], indent))

    def _block_changes(self, block: Block) -> list[Change]:
        tree, lines = self._tree, self._lines
        left = {op for op in tree.source_ops[block] if op in tree.anchors or op in tree.loose}
        found, preceded = [], set()
        for anchor, group in groupby(block.ops, tree.anchors.get):
            if anchor is None:
                continue
            ops, old = [*group], anchor.target
            if anchor.side == "before" and isinstance(old, Operation):
                preceded.add(old)
                if old in left and not tree.is_in_tree(old) and ops[-1] in tree.new:
                    left.remove(old)
                    found += self._in_place_of(old, ops)
                    continue
            found += self._insertions(anchor, ops)
        for op in left:
            is_moved = tree.is_in_tree(op)
            remove = lines.remove if is_moved else lines.remove_code
            found.append(Change(remove(lines.with_comments(op) if is_moved else op.span, op in preceded)))
        return found

    def _in_place_of(self, old: Operation, ops: Sequence[Operation]) -> list[Change]:
        """The last op takes the erased one's very place, and so the comments around it."""
        lines, span = self._lines, old.span
        indent = lines.indent_of(span.start.line)
        *statements, last = [self._statement(op, indent) for op in ops]
        statements += lines.comments_within(span) if span.start.line != span.end.line else ()
        edits = lines.insert_before(old, statements) if statements else []
        return [*(Change(edit, span.start.line) for edit in edits), Change(TextEdit(span, last))]

    def _insertions(self, anchor: Anchor, ops: Sequence[Operation]) -> list[Change]:
        lines, target = self._lines, anchor.target
        if isinstance(target, Block):
            source = self._tree.source_ops.get(target)
            if source and target is not target.region.blocks[-1]:
                return self._insertions(Anchor("after", source[-1]), ops)
            indent = lines.indent_of(target.region.op.line) + self._step(target.region.op)
            if source and lines.starts_line(source[-1].span.start):
                indent = lines.indent_of(source[-1].line)
        else:
            indent = lines.indent_of(target.line)
        statements = [self._statement(op, indent) for op in ops]
        if isinstance(target, Block):
            edits = lines.insert_before_brace(_brace(target.region), statements, indent)
        elif anchor.side == "before":
            edits = lines.insert_before(target, statements)
        else:
            edits = lines.insert_behind(target.span.end, statements, indent)
        return [Change(edit, op.line) for edit, op in zip(edits, ops, strict=True)]

    def _step(self, op: Operation) -> str:
        if op.block not in self._steps:
            self._steps[op.block] = self._lines.indentation_step(op)
        return self._steps[op.block]

    def _statement(self, op: Operation, indent: str) -> str:
        """A new op, or a moved one with its comments."""
        checkpoint()
        parts = own_text(op, self._tree, indent)
        if op in self._tree.new and not op.regions:
            return parts[0]
        was = indent if op in self._tree.new else self._lines.indent_of(op.line)
        pieces = parts[:1]
        for region, following in zip(op.regions, parts[1:], strict=True):
            if region in self._tree.new:
                pieces += [self._new_region(region, indent), following]
            else:
                edits = [change.edit for change in _in_order(self._region_changes(region))]
                pieces += [reindented(self._edited(region.span, edits), was, indent), following]
        if op in self._tree.new:
            return "".join(pieces)
        (start, end), (first, last) = op.span, self._lines.with_comments(op)
        above = reindented(self._buffer.slice(Span(first, start)), was, indent)
        return "".join([above, *pieces, self._buffer.slice(Span(end, last))])

    def _edited(self, span: Span, edits: Sequence[TextEdit]) -> str:
        pieces, done = [], span.start
        for (start, end), text in edits:
            pieces += [self._buffer.slice(Span(done, start)), text]
            done = end
        return "".join([*pieces, self._buffer.slice(Span(done, span.end))])

    def _new_region(self, region: Region, indent: str) -> str:
        inner, lines = indent + self._step(region.op), ["{"]
        for block in region.blocks:
            if block.label:
                lines.append(indent + label_text(block, self._tree, self._rewriter.composer_for(region.op)))
            lines += [inner + self._statement(op, inner) for op in block.ops]
        return self._lines.line_end.join([*lines, f"{indent}}}"])


def _brace(region: Region) -> Position:
    line, after = region.span.end
    return Position(line, after - 1)
