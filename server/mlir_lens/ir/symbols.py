"""Symbol tables, and what a reference such as `@f` or `@module::@f` names."""

from collections.abc import Iterator, Sequence

from mlir_lens.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, SymbolRefAttr
from mlir_lens.ir.nodes import Operation, Region, derive


def is_doubtful(symbol: Operation) -> bool:
    """Whether this is an unknown op such as `foo.bar @name`, which may only refer to the name."""
    return symbol.is_read and not (symbol.shape.definition or symbol.shape.generic or symbol.regions)


def _symbols(region: Region) -> dict[str, Operation]:
    ops = [op for block in region.blocks for op in block.ops if op.symbol is not None]
    return {op.symbol or "": op for op in sorted(ops, key=is_doubtful)[::-1]}


def symbols_in(table: Operation) -> dict[str, Operation]:
    """The symbols that `table` holds. Of two with one name, the first."""
    return derive(table.regions[0], _symbols) if table.regions else {}


def tables_around(origin: Operation) -> Iterator[Operation]:
    """The ops in which a reference in `origin` is looked up, innermost first."""
    for table in origin.ancestors():
        if table.has("SymbolTable"):
            yield table
            return
        # An op that we do not know may be a symbol table or not, so look there and beyond.
        if table.shape.definition is None and not table.name.endswith("func"):
            yield table


def look_up(table: Operation, path: Sequence[str]) -> Operation | None:
    found: Operation | None = table
    for name in path:
        found = symbols_in(found).get(name) if found else None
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
