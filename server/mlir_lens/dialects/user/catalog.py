"""A project's ops, layered over MLIR's own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.table import Entry, Table, TableError, define
from mlir_lens.dialects.user.behaviour import Behaviour, BehaviourEffects, BehaviourHandovers, BehaviourModel
from mlir_lens.dialects.user.declarations import UNDECLARED, check_keys, declare, strings
from mlir_lens.dialects.user.tablegen import cached_table
from mlir_lens.interfaces.effects import MemoryEffects
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.interface import attach
from mlir_lens.ir.shapes import Shape
from mlir_lens.syntax.parser import OpParser, Syntax
from mlir_lens.syntax.tolerant import read_loosely
from mlir_lens.text.files import Stamp, stamp_of


class ProjectCatalog:
    """Reads the sections `dialects` and `ops` of the mlir-lens.toml in `folder`.

    What cannot be loaded costs only itself, and leaves a message in `problems`.
    `tblgen` is the user's own setting: a project never names a program.
    """

    def __init__(self, settings: Mapping[str, Any], folder: Path, tblgen: str | None = None) -> None:
        self.problems: list[str] = []
        self.sources: dict[Path, Stamp] = {}
        self._builtin = builtin_catalog()
        self._entries: dict[str, Entry] = {}
        self._definitions: dict[str, OpDefinition] = {}
        with self._reporting("[dialects]"):
            self._load_dialects(settings.get("dialects", {}), folder, tblgen)
        # A few declared ops do not make all the others of their dialect misspelt.
        self._dialects = {name.partition(".")[0] for name in self._entries}
        with self._reporting("[ops]"):
            self._load_declarations(settings.get("ops", {}))

    def lookup(self, name: str) -> OpDefinition | None:
        return self._definitions.get(name) or self._builtin.lookup(name)

    def knows_dialect(self, dialect: str) -> bool:
        return dialect in self._dialects or self._builtin.knows_dialect(dialect)

    def dialects(self) -> Sequence[str]:
        return sorted({*self._builtin.dialects(), *[name.partition(".")[0] for name in self._definitions]})

    def op_names(self, dialect: str) -> Sequence[str]:
        own = [name for name in self._definitions if name.startswith(f"{dialect}.")]
        return [*self._builtin.op_names(dialect), *own]

    @contextmanager
    def _reporting(self, subject: str) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            self.problems.append(f"{subject}: {error}")
        except OSError as error:
            self.problems.append(f"{subject}: {error.strerror}")

    def _load_dialects(self, section: object, folder: Path, tblgen: str | None) -> None:
        settings = check_keys(section, dict.fromkeys(("ods", "include", "tables"), list))
        includes = [folder / name for name in strings(settings, "include")]
        for name in strings(settings, "tables"):
            with self._reporting(name):
                self._watch(folder / name)
                self._add_table((folder / name).read_bytes())
        for name in strings(settings, "ods"):
            with self._reporting(name):
                self._watch(folder / name)
                imported = cached_table(folder / name, includes, tblgen)
                self._watch(*imported.sources)
                self._add_table(imported.table)

    def _watch(self, *paths: Path) -> None:
        self.sources |= {path: stamp_of(path) for path in paths if path not in self.sources}

    def _add_table(self, text: str | bytes) -> None:
        try:
            table = Table(text)
            entries = {name: table.entry(name) for name in table.names if not self._builtin.lookup(name)}
            self._definitions |= {name: _define(name, entry, None) for name, entry in entries.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TableError("this is not a table that 'mlir-lens dialect import' made") from None
        self._entries |= entries

    def _load_declarations(self, section: object) -> None:
        if not isinstance(section, dict):
            raise TableError("it must be a table")
        for name, declaration in section.items():
            with self._reporting(f'[ops."{name}"]'):
                if "." not in name:
                    raise TableError('write the full name of the op in quotes, as in [ops."toy.fill"]')
                if self._builtin.lookup(name):
                    raise TableError("MLIR's own ops cannot be declared")
                self._definitions[name] = _define(
                    name, *declare(declaration, self._entries.get(name, UNDECLARED))
                )


def _define(name: str, entry: Entry, stated: Behaviour | None) -> OpDefinition:
    definition = define(name, entry, {})
    interfaces = definition.interfaces
    behaviour = stated
    if not stated and (destination := entry.get("destination")):
        behaviour = Behaviour(writes=[destination], aliases=[(None, destination, True)])
    if behaviour:
        attach(BehaviourModel(behaviour), interfaces)
        if stated or MemoryEffects not in interfaces:
            seen = bool(stated) or "MemoryEffectsOpInterface" in definition.traits
            attach(BehaviourEffects(behaviour, seen), interfaces)
    if stated and stated.aliases:
        attach(BehaviourHandovers(stated), interfaces)
    if definition.format:
        try:
            definition.format.reader(definition)
        except LookupError:
            raise TableError("the format does not fit the op") from None
    elif stated and not stated.uses_names:
        attach(Syntax(_read_in_text_order), interfaces)
    return definition


def _read_in_text_order(parser: OpParser) -> None:
    """With no format to go by, the operands are the values that the op mentions."""
    read_loosely(parser, Shape(parser.definition.name, parser.definition))
