"""Symbol tables, and what a reference such as `@f` or `@module::@f` names."""

from collections.abc import Iterator, Sequence

from mlir_lens.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, SymbolRefAttr
from mlir_lens.ir.nodes import Operation, Region, derive


def _symbols(region: Region) -> dict[str, Operation]:
    ops = [op for block in region.blocks for op in block.ops]
    return {name: op for op in reversed(ops) if (name := op.symbol) is not None}


def symbols_in(table: Operation) -> dict[str, Operation]:
    """The symbols that `table` holds. Of two with one name, the first."""
    return derive(table.regions[0], _symbols) if table.regions else {}


def resolve(origin: Operation, path: Sequence[str]) -> Operation | None:
    """The op that a reference in `origin` names."""
    for table in origin.ancestors():
        certain = table.has("SymbolTable")
        # An op that we do not know may be a symbol table or not, so look there and beyond.
        if certain or table.shape.definition is None:
            found: Operation | None = table
            for name in path:
                found = symbols_in(found).get(name) if found else None
            if found or certain:
                return found
    return None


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
