"""Runs the user's llvm-tblgen on a dialect, and remembers the table until one of its sources changes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from mlir_lens import __version__
from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.table import FORMAT_VERSION, TableError, table_text

_PROGRAMS = ("llvm-tblgen", *[f"llvm-tblgen-{release}" for release in range(30, 18, -1)])
_TIMEOUT_SECONDS = 60
# Blanks in the paths of a dependency file are not escaped, but all of those paths are absolute.
_BEFORE_PATH = re.compile(r" (?=/|[A-Za-z]:[\\/])")


class Imported(NamedTuple):
    """The text of a table, and all the files that went into it."""

    table: str
    sources: Sequence[Path]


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
    stated = re.search(r"version (\d+)", _run([program, "--version"]))
    return int(stated[1]) if stated else 0


def import_dialect(source: Path, includes: Sequence[Path], tblgen: str | None = None) -> Imported:
    """A table of the ops in `source`, apart from MLIR's own. `tblgen` is the user's setting, if any."""
    from mlir_lens.dialects.ods.importer import import_user_ops

    if not source.is_file():
        raise TableError("there is no such file")
    program = find_tblgen(tblgen)
    # An installed LLVM keeps MLIR's own .td files next to its programs.
    folders = [source.parent, *includes, Path(program).resolve().parent.parent / "include"]
    with TemporaryDirectory() as scratch:
        command = [program, "--dump-json", "-o", "dump", "-d", "sources", str(source.absolute())]
        _run([*command, *[f"-I{folder.absolute()}" for folder in folders]], scratch)
        dump = json.loads(Path(scratch, "dump").read_bytes())
        included = _BEFORE_PATH.split(os.fsdecode(Path(scratch, "sources").read_bytes()).strip())[1:]
    ops = {name: entry for name, entry in import_user_ops(dump).items() if not builtin_catalog().lookup(name)}
    if not ops:
        raise TableError("it defines no op apart from MLIR's own")
    return Imported(table_text(ops), [source, *map(Path, included)])


def _run(command: Sequence[str], folder: str | None = None) -> str:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        errors = [line for line in error.stderr.splitlines() if "error" in line]
        reason = errors[0] if errors else f"exit status {error.returncode}"
        raise TableError(f"llvm-tblgen failed: {reason}") from None
    except subprocess.TimeoutExpired:
        raise TableError(f"llvm-tblgen did not finish in {_TIMEOUT_SECONDS} seconds") from None


def cached_table(source: Path, includes: Sequence[Path], tblgen: str | None = None) -> Imported:
    """Needs no llvm-tblgen while the sources are as they were."""
    key = json.dumps(
        [__version__, FORMAT_VERSION, tblgen, *[str(it.absolute()) for it in (source, *includes)]]
    )
    path = user_cache_path("mlir-lens") / "dialects" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    # The cache only saves time, so one that is missing, cut short or read-only does no harm.
    with suppress(OSError, ValueError, KeyError):
        stored = json.loads(path.read_bytes())
        if _digests([*map(Path, stored["sources"])]) == stored["sources"]:
            return Imported(stored["table"], [*map(Path, stored["sources"])])
    imported = import_dialect(source, includes, tblgen)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"sources": _digests(imported.sources), "table": imported.table}))
    return imported


def _digests(sources: Sequence[Path]) -> dict[str, str]:
    return {str(source.absolute()): hashlib.sha256(source.read_bytes()).hexdigest() for source in sources}
