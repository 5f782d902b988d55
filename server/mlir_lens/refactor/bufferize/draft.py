"""Collects the new text op by op, in any order, and turns it into edits at the end."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.refactor.bufferize.changes import Change
from mlir_lens.refactor.toolkit import editing
from mlir_lens.syntax.layout import label_span, own_spans
from mlir_lens.syntax.pieces import NAME_KINDS, Pieces, location_of
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document


def names_by_slot(op: Operation, operands: Sequence[str], result: str = "") -> dict[int, str]:
    """`result` is another name for the op's first result."""
    shape = op.shape
    names = {named.slot: name for named, name in zip(shape.operands, operands, strict=True)}
    first = 0
    for slot, size in shape.result_groups:
        names[slot] = result or base_name(op.results[first].name)
        first, result = first + size, ""
    for region, arguments in zip(op.regions, shape.region_arguments, strict=False):
        names.update((named.slot, it.name) for named, it in zip(arguments, region.arguments, strict=False))
    return names


def render(pieces: Pieces, names: Mapping[int, str], types: Sequence[str], op_name: str = "") -> list[str]:
    """The text around each region. With no `types`, tensor types stay."""
    parts = []
    words: list[str] = []
    for kind, text, number in pieces:
        if kind in NAME_KINDS:
            text = names.get(number, text)
        elif kind == "tensor" and types:
            text = types[number]
        elif kind == "name" and op_name:
            text = f'"{op_name}"' if text[0] == '"' else op_name
        elif kind == "region":
            parts.append("".join(words))
            words = []
        words.append(text)
    return [*parts, "".join(words)]


class Draft:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.before: defaultdict[Operation, list[str]] = defaultdict(list)
        self.after: defaultdict[Operation, list[str]] = defaultdict(list)
        self.at_start: defaultdict[Block, list[str]] = defaultdict(list)
        self._removed: list[Operation] = []
        self._own: list[Change] = []

    def after_definition(self, value: Value) -> list[str]:
        owner = value.owner
        return self.at_start[owner] if isinstance(owner, Block) else self.after[host_of(owner)]

    def set_text(self, op: Operation, parts: list[str]) -> None:
        parts[0] = parts[0].lstrip()
        parts[-1] += location_of(op, as_placed=True)
        if parts[-1][-1:].isspace():
            # It ends in a comment, whose line end is needed only if more follows the op.
            line, column = op.span.end
            if not self._document.buffer.lines[line][column:].strip():
                parts[-1] = parts[-1].rstrip()
        for span, text in zip(own_spans(op), parts, strict=True):
            if text != self._document.buffer.slice(span):
                self._own.append(Change(TextEdit(span, text)))

    def set_label(self, block: Block, text: str) -> None:
        span = label_span(block)
        self._own.append(Change(TextEdit(span, text) if text else editing.remove_span(self._document, span)))

    def remove(self, op: Operation) -> None:
        self._removed.append(op)

    def changes(self) -> list[Change]:
        """Of insertions at one place, those that follow something come before those that precede."""
        document = self._document
        replaced = [self._replacement(op) for op in self._removed]
        return [
            *(
                Change(editing.insert_at_start(document, block, statements), block.region.line)
                for block, statements in self.at_start.items()
            ),
            *(
                Change(editing.insert_after(document, op, statements), op.line)
                for op, statements in self.after.items()
            ),
            *(
                Change(editing.insert_before(document, op, statements), op.line)
                for op, statements in self.before.items()
                if statements
            ),
            *self._own,
            *replaced,
        ]

    def _replacement(self, op: Operation) -> Change:
        """The last of the op's statements takes its very place, and so the comments around it."""
        document, span = self._document, op.span
        if statements := self.before.get(op):
            last = statements.pop()
            statements += editing.comments_within(document, span)
            return Change(TextEdit(span, last))
        (start, end), text = editing.remove(document, op)
        # Blanks between two ops on a line are left to the first.
        return Change(TextEdit(Span(span.start if start.column else start, end), text))
