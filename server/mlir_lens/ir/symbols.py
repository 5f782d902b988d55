"""Symbol tables, and what a reference such as `@f` or `@module::@f` names."""

from collections.abc import Iterable, Iterator, Sequence

from mlir_lens.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, SymbolRefAttr
from mlir_lens.ir.dependencies import Reader, Table
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.remembered import per_region, rests_on_all_of
from mlir_lens.ir.scopes import Relinked
from mlir_lens.ir.store import Store, root_of


def is_doubtful(symbol: Operation) -> bool:
    """Whether this is an unknown op such as `foo.bar @name`, which may only refer to the name."""
    return symbol.is_read and not (symbol.parsed.definition or symbol.parsed.generic or symbol.regions)


class _Index(Table[Region, dict[str, list[Operation]]]):
    """The symbols of each table. It follows the tree, so a new symbol costs only the users of its name."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._entries: dict[Operation, tuple[Region, str]] = {}
        store.followers.append(self._follow)

    def __missing__(self, region: Region) -> dict[str, list[Operation]]:
        self[region] = {}
        for block in region.blocks:
            for op in block.ops:
                self._add(op)
        return self[region]

    def _add(self, op: Operation) -> None:
        if op.symbol is not None and op not in self._entries:
            self._entries[op] = op.block.region, op.symbol
            self[op.block.region].setdefault(op.symbol, []).append(op)

    def _follow(self, links: Relinked) -> Iterator[Reader]:
        for op in links.removed:
            if entry := self._entries.pop(op, None):
                self[entry[0]][entry[1]].remove(op)
                yield from self.readers.pop(entry, ())
        for op in links.added:
            if op.block.region in self:
                self._add(op)
                yield from self.readers.pop((op.block.region, op.symbol), ())


def _meant(namesakes: Iterable[Operation]) -> Operation | None:
    return min(namesakes, key=lambda op: (is_doubtful(op), op.order), default=None)


def symbol_in(table: Operation, name: str) -> Operation | None:
    """Of two with one name, the first."""
    if not table.regions:
        return None
    store = root_of(table).store
    if _Index not in store.lasting:
        store.lasting[_Index] = _Index(store)
    index: _Index = store.lasting[_Index]
    index.note_read((table.regions[0], name))
    found = index[table.regions[0]].get(name, [])
    return found[0] if len(found) == 1 else _meant(found)


@per_region
def _symbols(region: Region) -> dict[str, Operation]:
    names = (op.symbol for block in region.blocks for op in block.ops)
    return {name: op for name in names if name is not None and (op := symbol_in(region.op, name))}


def symbols_in(table: Operation) -> dict[str, Operation]:
    return _symbols(table.regions[0]) if table.regions else {}


def tables_around(origin: Operation) -> Iterator[Operation]:
    """The ops in which a reference in `origin` is looked up, innermost first."""
    for table in origin.ancestors():
        if table.has("SymbolTable"):
            yield table
            return
        # An op that we do not know may be a symbol table or not, so look there and beyond.
        if table.parsed.definition is None and not table.name.endswith("func"):
            yield table


def look_up(table: Operation, path: Sequence[str]) -> Operation | None:
    found: Operation | None = table
    for name in path:
        found = symbol_in(found, name) if found else None
    if found:
        rests_on_all_of(found)
    return found


def resolve(origin: Operation, path: Sequence[str]) -> Operation | None:
    """The op that a reference in `origin` names."""
    return next((found for table in tables_around(origin) if (found := look_up(table, path))), None)


def referent(op: Operation, attribute_name: str) -> Operation | None:
    """The op that one of `op`'s attributes names."""
    reference = op.attributes.get(attribute_name)
    return resolve(op, reference.path) if isinstance(reference, SymbolRefAttr) else None


def references_in(op: Operation) -> Iterator[SymbolRefAttr]:
    pending: list[Attribute] = [*op.attributes.values()]
    while pending:
        attribute = pending.pop()
        if isinstance(attribute, SymbolRefAttr):
            yield attribute
        elif isinstance(attribute, ArrayAttr):
            pending += attribute.items
        elif isinstance(attribute, DictionaryAttr):
            pending += attribute.entries.values()
