"""One independent part of a file: all of it, or what lies between two `// -----` lines."""

from collections.abc import Sequence
from math import inf

from mlir_lens.ir.definitions import Catalog
from mlir_lens.ir.nodes import Block, Operation, Region, walk
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.scopes import Relinked
from mlir_lens.ir.store import Store, TreeRoot, root_of
from mlir_lens.pausing import checkpoint, taking_turns
from mlir_lens.syntax.braces import BraceFault, mend_braces
from mlir_lens.syntax.incremental import TreeChange, reread
from mlir_lens.syntax.lexical import brace_balance
from mlir_lens.syntax.reader import Reader, TooMuchToRead
from mlir_lens.text.buffer import LineChange, difference, lines_with

# An edit is followed at once, so one that would keep requests waiting drops the tree instead.
_MOST_LINES_REPLACED = 1500
_MOST_ALIAS_USERS = 200


class Root(TreeRoot):
    """The module that MLIR puts around a chunk's statements."""

    __slots__ = ("chunk",)

    def __init__(self, chunk: "Chunk") -> None:
        super().__init__("builtin.module", chunk.first_line, 0, len(chunk.lines), 0)
        self.is_root = True
        self.chunk = chunk
        self.store = Store()
        self.parsed = Parsed(self.name)
        self.parsed.traits = frozenset({"SymbolTable", "IsolatedFromAbove", "NoTerminator"})
        self.parsed.region_arguments = [()]
        self.operands = self.results = ()
        body = Region(0, "builtin")
        body.op, body.height = self, self.height
        body.blocks.append(Block(body))
        self.regions = (body,)


def chunk_of(op: Operation) -> "Chunk":
    root = root_of(op)
    assert isinstance(root, Root)
    return root.chunk


class Chunk:
    """Read when first needed. `revision` counts the edits to its text."""

    def __init__(self, lines: list[str], first_line: int, catalog: Catalog) -> None:
        self.lines = lines
        self.first_line = first_line
        self.catalog = catalog
        self.revision = 0
        self._reader: Reader | None = None
        self._balance = 0
        self._mentions: dict[str, int] = {}
        self._brace_faults: list[BraceFault] = []

    @property
    def root(self) -> Operation:
        return self.reader.root

    @property
    def statements(self) -> list[Operation]:
        """The top-level ops, aliases and resources."""
        return self.root.regions[0].blocks[0].ops

    @property
    def module(self) -> Operation:
        """The module that a pass would run on: the chunk's one `module`, or else the root."""
        ops = (op for op in self.statements if op.name)
        first = next(ops, None)
        alone = first and first.name == self.root.name and first.regions and next(ops, None) is None
        return first if first and alone else self.root

    @property
    def brace_faults(self) -> list[BraceFault]:
        return self._brace_faults if self.reader else []

    @property
    def is_read(self) -> bool:
        return self._reader is not None

    @property
    def reader(self) -> Reader:
        if self._reader is None:
            with taking_turns(self):
                reader = self._reader or self._read()
                self._reader = self._reader or reader
                self._reader.root.offset = self.first_line
        return self._reader

    def _read(self) -> Reader:
        balances = _balances(self.lines)
        self._balance = sum(balances)
        lines = self._mended_lines()
        if self._balance:
            balances = _balances(lines)
        reader = Reader(Root(self), lines, balances, self.catalog)
        block = reader.root.regions[0].blocks[0]
        reader.pauses = True
        block.ops, _ = reader.read_run(block, (0, 0), lambda *_: False)
        reader.pauses = False
        reader.scopes.link(reader.root)
        _follow_aliases(reader, is_edit=False)
        return reader

    def drop_tree(self) -> None:
        """It is read again when it is next needed."""
        self._reader = None

    def mentions(self, text: str) -> bool:
        """Whether any line has this text. Only the first question searches them all."""
        if text not in self._mentions:
            self._mentions[text] = len(lines_with(text, self.lines))
        return self._mentions[text] > 0

    def move_to(self, first_line: int) -> None:
        self.first_line = first_line
        if self._reader:
            self.root.offset = first_line

    def edit(self, first: int, old_end: int, new_lines: list[str]) -> None:
        """Replace the chunk's own rows `first:old_end`."""
        self.revision += 1
        old_lines = self.lines[first:old_end]
        self.lines[first:old_end] = new_lines
        for text in self._mentions:
            self._mentions[text] += len(lines_with(text, new_lines)) - len(lines_with(text, old_lines))
        if max(len(old_lines), len(new_lines)) > _MOST_LINES_REPLACED:
            self.drop_tree()
        try:
            if self._reader:
                self._reread(self._reader, first, old_lines, new_lines)
        except TooMuchToRead:
            self.drop_tree()

    def _reread(self, reader: Reader, first: int, old_lines: list[str], new_lines: list[str]) -> None:
        root_of(reader.root).store.by_text.clear()
        self._balance += sum(map(brace_balance, new_lines)) - sum(map(brace_balance, old_lines))
        change = LineChange(first, first + len(old_lines), first + len(new_lines))
        if self._balance or self._brace_faults:
            mended = self._mended_lines()
            change = difference(reader.lines, mended)
            new_lines = mended[change.first : change.new_end]
        reader.lines[change.first : change.old_end] = new_lines
        reader.balances[change.first : change.old_end] = map(brace_balance, new_lines)
        links = _follow(reread(reader, change, _MOST_LINES_REPLACED))
        if any(not op.name and op.parsed.alias for op in links.removed + links.added):
            _follow_aliases(reader, is_edit=True)

    def rewritten(self, changes: Sequence[TreeChange]) -> None:
        """The tree was changed, and the text was not."""
        self.revision += 1
        root_of(self.root).store.apply(changes)

    def _mended_lines(self) -> list[str]:
        lines, self._brace_faults = mend_braces(self.lines, self._balance)
        return lines


def _balances(lines: list[str]) -> list[int]:
    balances: list[int] = []
    for start in range(0, len(lines), 1000):
        balances += map(brace_balance, lines[start : start + 1000])
        checkpoint()
    return balances


def _follow(change: TreeChange) -> Relinked:
    root_of(change.block.region.op).store.apply([change])
    return change.links


def _follow_aliases(reader: Reader, is_edit: bool) -> None:
    """Re-read the statements that use an alias whose meaning changed."""
    statements = reader.root.regions[0].blocks[0].ops
    aliases = [op.parsed.alias for op in statements if not op.name]
    stale = reader.terms.redefine(dict(filter(None, reversed(aliases))))
    if not stale:
        return
    reader.templates.clear()
    rows = set()
    for op in walk(statements, read_only=True):
        if not stale.isdisjoint(op.parsed.aliases_used):
            rows.add(reader.row_of(op))
        for region in op.regions:
            for label in (block.label for block in region.blocks):
                if label and not stale.isdisjoint(label.parsed.aliases_used):
                    rows.add(reader.row_of(op) + region.offset + label.offset)
    if is_edit and len(rows) > _MOST_ALIAS_USERS:
        raise TooMuchToRead
    for row in sorted(rows):
        _follow(reread(reader, LineChange(row, row + 1, row + 1), _MOST_LINES_REPLACED if is_edit else inf))
