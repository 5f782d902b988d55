"""A project's ops, layered over MLIR's own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.table import Entry, Table, TableError
from mlir_lens.dialects.user.behaviour import Behaviour
from mlir_lens.dialects.user.declarations import UNDECLARED, check_keys, declare, strings
from mlir_lens.dialects.user.definitions import define_op
from mlir_lens.dialects.user.tablegen import Failure, cached_tables
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.text.files import Stamp, stamp_of

_NO_TABLE = "this is not a table that 'mlir-lens dialect import' made"


class _Known(NamedTuple):
    """`folder` is where the relative path of the op's source starts."""

    entry: Entry
    folder: Path
    stated: Behaviour | None = None


class ProjectCatalog:
    """Reads the sections `dialects` and `ops` of the mlir-lens.toml in `folder`.

    What cannot be loaded costs only itself, and leaves a message in `problems`.
    `tblgen` is the user's own setting: a project never names a program.
    """

    def __init__(self, settings: Mapping[str, Any], folder: Path, tblgen: str | None = None) -> None:
        self.problems: list[str] = []
        self.sources: dict[Path, Stamp] = {}
        self._folder = folder
        self._builtin = builtin_catalog()
        self._known: dict[str, _Known] = {}
        self._definitions: dict[str, OpDefinition] = {}
        with self._reporting("[dialects]"):
            self._load_dialects(settings.get("dialects", {}), tblgen)
        # A few declared ops do not make all the others of their dialect misspelt.
        self.imported_dialects = {name.partition(".")[0] for name in self._known}
        with self._reporting("[ops]"):
            self._load_declarations(settings.get("ops", {}))
        self._roles = _roles({name: known.entry for name, known in self._known.items()})
        for name in (name for name in self._roles if not self._builtin.lookup(name)):
            self._known.setdefault(
                name, _Known(UNDECLARED | {"traits": ["Terminator", "WithoutODS"]}, folder)
            )

    def lookup(self, name: str) -> OpDefinition | None:
        if name not in self._known:
            return self._builtin.lookup(name)
        if name not in self._definitions:
            self._definitions[name] = self._define(name)
        return self._definitions[name]

    def _define(self, name: str) -> OpDefinition:
        entry, folder, stated = self._known[name]
        if source := entry.get("source"):
            entry = entry | {"source": (str(folder / source[0]), source[1])}
        roles = self._roles.get(name, ())
        with suppress(TableError):
            return define_op(name, entry, stated, roles)
        # ODS allows formats that we cannot compile.
        return define_op(name, {key: it for key, it in entry.items() if key != "format"}, stated, roles)

    def knows_dialect(self, dialect: str) -> bool:
        return dialect in self.imported_dialects or self._builtin.knows_dialect(dialect)

    def dialects(self) -> Sequence[str]:
        return sorted({*self._builtin.dialects(), *[name.partition(".")[0] for name in self._known]})

    def op_names(self, dialect: str) -> Sequence[str]:
        own = [name for name in self._known if name.startswith(f"{dialect}.")]
        return [*self._builtin.op_names(dialect), *own]

    @contextmanager
    def _reporting(self, subject: str) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            self.problems.append(f"{subject}: {error}")
        except OSError as error:
            self.problems.append(f"{subject}: {error.strerror}")

    def _load_dialects(self, section: object, tblgen: str | None) -> None:
        settings = check_keys(section, dict.fromkeys(("ods", "include", "tables"), list))
        for name, path in self._paths(settings, "tables").items():
            with self._reporting(name):
                self._add_table(path.read_bytes(), path.parent, is_stored=True)
        includes = [*self._paths(settings, "include").values()]
        roots = self._paths(settings, "ods")
        for name, imported in zip(roots, cached_tables([*roots.values()], includes, tblgen), strict=True):
            self._watch(*imported.sources)
            if isinstance(imported, Failure):
                self.problems.append(f"{name}: {imported.message}")
            else:
                self._add_table(imported.table, self._folder)

    def _paths(self, settings: Mapping[str, Any], key: str) -> dict[str, Path]:
        """By the name that messages call them, with patterns such as `lib/**/*Ops.td` expanded."""
        paths = {}
        for name in strings(settings, key):
            path = self._folder / name
            wild = next((n for n, part in enumerate(path.parts) if not {"*", "?"}.isdisjoint(part)), None)
            if wild is None:
                paths[name] = path
                continue
            base = Path(*path.parts[:wild])
            try:
                matches = sorted(base.glob(str(Path(*path.parts[wild:]))))
            except ValueError:
                matches = []
            if not matches:
                self.problems.append(f"{name}: no file matches this pattern")
            # A new file changes its folder.
            self._watch(base, *(match.parent for match in matches))
            paths |= {str(match).removeprefix(f"{self._folder}/"): match for match in matches}
        if key != "include":
            self._watch(*paths.values())
        return paths

    def _watch(self, *paths: Path) -> None:
        self.sources |= {path: stamp_of(path) for path in paths if path not in self.sources}

    def _add_table(self, text: str | bytes, folder: Path, is_stored: bool = False) -> None:
        """Anyone may have edited a stored table, so its entries are tried at once."""
        try:
            table = Table(text)
            entries = {name: table.entry(name) for name in table.names if not self._builtin.lookup(name)}
            for name, entry in entries.items() if is_stored else ():
                with suppress(TableError):
                    define_op(name, entry, None)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TableError(_NO_TABLE) from None
        self._known |= {name: _Known(entry, folder) for name, entry in entries.items()}

    def _load_declarations(self, section: object) -> None:
        if not isinstance(section, dict):
            raise TableError("it must be a table")
        for name, declaration in section.items():
            with self._reporting(f'[ops."{name}"]'):
                if "." not in name:
                    raise TableError('write the full name of the op in quotes, as in [ops."toy.fill"]')
                if self._builtin.lookup(name):
                    raise TableError("MLIR's own ops cannot be declared")
                known = self._known.get(name, _Known(UNDECLARED, self._folder))
                entry, stated = declare(declaration, known.entry)
                if self._builtin.lookup(entry.get("yields", "")):
                    raise TableError("'yields' must name an op of your own")
                define_op(name, entry, stated)
                self._known[name] = _Known(entry, known.folder, stated)


def _roles(entries: Mapping[str, Entry]) -> dict[str, set[str]]:
    """What the other ops make of each terminator."""
    functions = {name for name, entry in entries.items() if "FunctionOpInterface" in entry.get("traits", ())}
    returns = {f"{name.partition('.')[0]}.return" for name in functions}
    roles: dict[str, set[str]] = {}
    for name, entry in entries.items():
        parents = entry.get("parents")
        leaves = "Terminator" in entry.get("traits", ()) and not entry.get("successors")
        if leaves and (name in returns or (parents and functions.issuperset(parents))):
            roles.setdefault(name, set()).add("return")
        if "yields" in entry:
            roles.setdefault(entry["yields"], set()).add("yield")
    return roles
