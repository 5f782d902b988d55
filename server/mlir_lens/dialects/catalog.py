"""The ops of MLIR's own dialects. A dialect is loaded when one of its ops is first looked up."""

from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from mlir_lens.dialects.common import directives  # noqa: F401 (registers the shared directives)
from mlir_lens.dialects.releases.forms import earlier_forms, removed_op
from mlir_lens.dialects.table import Table, define
from mlir_lens.ir.definitions import Catalog, OpDefinition
from mlir_lens.ir.interface import implementations_of

TABLES = Path(__file__).with_name("tables")


class _BuiltinCatalog:
    def __init__(self) -> None:
        self._paths = {path.stem: path for path in TABLES.iterdir()}
        self._tables: dict[str, Table] = {}
        self._definitions: dict[str, OpDefinition] = {}

    def lookup(self, name: str) -> OpDefinition | None:
        definition = self._definitions.get(name)
        if definition is None and (definition := self._define(name)):
            definition = self._definitions.setdefault(name, definition)
        return definition

    def _define(self, name: str) -> OpDefinition | None:
        table = self._table(name.partition(".")[0])
        if table is None:
            return None
        if name not in table.names:
            return removed_op(self, name)
        definition = define(name, table.entry(name), implementations_of(name))
        return definition._replace(earlier_forms=cache(partial(earlier_forms, self, name)))

    def knows_dialect(self, dialect: str) -> bool:
        return dialect in self._paths

    def dialects(self) -> Sequence[str]:
        return sorted(self._paths)

    def op_names(self, dialect: str) -> Sequence[str]:
        table = self._table(dialect)
        return [*table.names] if table else []

    def _table(self, dialect: str) -> Table | None:
        if dialect in self._paths and dialect not in self._tables:
            _import_hand_written(f"{__package__}.{dialect}")
            self._tables[dialect] = Table(self._paths[dialect].read_bytes())
        return self._tables.get(dialect)


def _import_hand_written(module: str) -> None:
    """Importing a dialect's module, or each module of its package, registers what it defines."""
    if find_spec(module):
        for folder in getattr(import_module(module), "__path__", ()):
            for path in sorted(Path(folder).glob("[!_]*.py")):
                import_module(f"{module}.{path.stem}")


@cache
def builtin_catalog() -> Catalog:
    return _BuiltinCatalog()
