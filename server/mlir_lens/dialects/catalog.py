"""The ops of MLIR's own dialects. A dialect is loaded when one of its ops is first looked up."""

import json
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from mlir_lens.dialects import directives  # noqa: F401 (registers the shared directives)
from mlir_lens.dialects.table import Entry, define
from mlir_lens.ir.definitions import Catalog, OpDefinition
from mlir_lens.ir.interface import implementations_of

TABLES = Path(__file__).with_name("tables")


class _BuiltinCatalog:
    def __init__(self) -> None:
        self._tables = {path.stem: path for path in TABLES.iterdir()}
        self._entries: dict[str, dict[str, Entry]] = {}
        self._definitions: dict[str, OpDefinition] = {}

    def lookup(self, name: str) -> OpDefinition | None:
        definition = self._definitions.get(name)
        if definition is None and (entry := self._entries_of(name.partition(".")[0]).get(name)) is not None:
            definition = self._definitions.setdefault(name, define(name, entry, implementations_of(name)))
        return definition

    def knows_dialect(self, dialect: str) -> bool:
        return dialect in self._tables

    def dialects(self) -> Sequence[str]:
        return sorted(self._tables)

    def op_names(self, dialect: str) -> Sequence[str]:
        return [*self._entries_of(dialect)]

    def _entries_of(self, dialect: str) -> dict[str, Entry]:
        if dialect in self._tables and dialect not in self._entries:
            _import_hand_written(f"{__package__}.{dialect}")
            self._entries[dialect] = json.loads(self._tables[dialect].read_bytes())["ops"]
        return self._entries.get(dialect, {})


def _import_hand_written(module: str) -> None:
    """Importing a dialect's module, or each module of its package, registers what it defines."""
    if find_spec(module):
        for folder in getattr(import_module(module), "__path__", ()):
            for path in sorted(Path(folder).glob("[!_]*.py")):
                import_module(f"{module}.{path.stem}")


@cache
def builtin_catalog() -> Catalog:
    return _BuiltinCatalog()
