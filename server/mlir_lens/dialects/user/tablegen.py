"""Runs the user's llvm-tblgen on a dialect, and remembers the table until one of its sources changes."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from mlir_lens import __version__
from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.table import Entry, TableError, table_text
from mlir_lens.programs import Command, Limits, ProgramError, temporary_folder
from mlir_lens.text.writing import write_file

_PROGRAMS = ("llvm-tblgen", *[f"llvm-tblgen-{release}" for release in range(30, 18, -1)])
_LIMITS = Limits(seconds=60)
# Raise it when the importer learns something, so that cached tables are made again.
_IMPORTER_VERSION = 2
# Blanks in the paths of a dependency file are not escaped, but all of those paths are absolute.
_BEFORE_PATH = re.compile(r" (?=/|[A-Za-z]:[\\/])")
_PLACE_OF_ERROR = re.compile(r"^(?:Included from )?(.+?\.td):\d+", re.MULTILINE)


class Imported(NamedTuple):
    """The text of a table, and all the files that went into it."""

    table: str
    sources: Sequence[Path]


class Failure(NamedTuple):
    """`sources` are the files whose change may mend it."""

    message: str
    sources: Sequence[Path]


class _TablegenError(TableError):
    def __init__(self, errors: str, ending: str) -> None:
        reason = next((line for line in errors.splitlines() if "error" in line), ending)
        super().__init__(f"llvm-tblgen failed: {reason}")
        self.sources = [*map(Path, _PLACE_OF_ERROR.findall(errors))]


def find_tblgen(setting: str | None) -> str:
    """The program that the setting names, or else the newest on PATH, which reads older sources too."""
    found = [os.path.abspath(path) for path in map(shutil.which, [setting] if setting else _PROGRAMS) if path]
    if not found:
        missing = f"'{setting}' is not a program" if setting else "llvm-tblgen is not on PATH"
        raise TableError(
            f"{missing}, so .td files cannot be read; install LLVM's tools, or name the program with "
            "--tblgen or the setting tools.tblgen"
        )
    return found[0] if len(found) == 1 else max(found, key=_release)


def _release(program: str) -> int:
    stated = re.search(r"version (\d+)", _run(Command(program, ["--version"])))
    return int(stated[1]) if stated else 0


def import_dialect(
    source: Path, includes: Sequence[Path], program: str, base: Path | None = None
) -> Imported:
    """A table of the ops in `source`, apart from MLIR's own. Its paths are relative to `base`, if given."""
    from mlir_lens.dialects.ods.user_ops import import_user_ops

    # An installed LLVM keeps MLIR's own .td files next to its programs.
    folders = [source.parent, *includes, Path(program).resolve().parent.parent / "include"]
    with temporary_folder() as scratch:
        arguments = ["--dump-json", "-o", "dump", "-d", "sources", str(source.absolute())]
        arguments += [f"-I{folder.absolute()}" for folder in folders]
        _run(Command(program, arguments, folder=scratch, limits=_LIMITS))
        dump = json.loads(Path(scratch, "dump").read_bytes())
        included = _BEFORE_PATH.split(os.fsdecode(Path(scratch, "sources").read_bytes()).strip())[1:]
    sources = [source.absolute(), *map(Path, included)]
    ops = import_user_ops(dump, sources, lambda name: not builtin_catalog().lookup(name))
    if not ops:
        raise TableError("it defines no op apart from MLIR's own")
    return Imported(table_text({name: _relative(it, base) for name, it in ops.items()}), sources)


def _relative(entry: Entry, base: Path | None) -> Entry:
    if base is None or "source" not in entry:
        return entry
    path, line = entry["source"]
    # On Windows, no relative path leads to another drive.
    with suppress(ValueError):
        path = Path(os.path.relpath(path, base)).as_posix()
    return entry | {"source": [path, line]}


def _run(command: Command) -> str:
    try:
        ran = command.run()
    except ProgramError as error:
        raise TableError(error) from None
    if ran.status:
        raise _TablegenError(ran.errors, ran.ending)
    return ran.output


def cached_tables(
    roots: Sequence[Path], includes: Sequence[Path], tblgen: str | None = None
) -> list[Imported | Failure]:
    """Needs no llvm-tblgen while the sources are as they were. `tblgen` is the user's setting, if any."""
    program = cache(lambda: find_tblgen(tblgen))
    digest = cache(lambda path: hashlib.sha256(Path(path).read_bytes()).hexdigest())

    def table_of(root: Path) -> Imported | Failure:
        if not os.path.isfile(root):
            return Failure("there is no such file", [root])
        paths = [str(path.absolute()) for path in (root, *includes)]
        key = hashlib.sha256(json.dumps([__version__, _IMPORTER_VERSION, tblgen, *paths]).encode())
        file = user_cache_path("mlir-lens") / "dialects" / f"{key.hexdigest()}.json"
        try:
            return _stored(file, digest) or _store(file, digest, import_dialect(root, includes, program()))
        except TableError as error:
            return Failure(str(error), error.sources if isinstance(error, _TablegenError) else [root])

    return [*map(table_of, roots)]


def _stored(file: Path, digest: Callable[[str], str]) -> Imported | None:
    # The cache only saves time, so one that is missing, cut short or read-only does no harm.
    with suppress(OSError, ValueError, KeyError):
        stored = json.loads(file.read_bytes())
        if all(digest(path) == known for path, known in stored["sources"].items()):
            return Imported(stored["table"], [*map(Path, stored["sources"])])
    return None


def _store(file: Path, digest: Callable[[str], str], imported: Imported) -> Imported:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        sources = {path: digest(path) for path in map(str, imported.sources)}
        write_file(file, [json.dumps({"sources": sources, "table": imported.table}).encode()])
    return imported
