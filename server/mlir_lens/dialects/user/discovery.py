"""Finds the .td files that define a project's ops, and the folders that they include others from."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.dialects.table import Table
from mlir_lens.dialects.user.tablegen import Failure, cached_tables, find_tblgen

_NOT_CODE = re.compile(r'\[\{.*?\}\]|//[^\n]*|/\*.*?\*/|(include\s*"[^"\n]*")|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
_INCLUDE = re.compile(r'\binclude\s*"([^"]*)"')
_DIALECT_NAME = re.compile(r':\s*Dialect\s*\{.{0,2000}?\blet\s+name\s*=\s*"(\w+)"', re.DOTALL)
_ANGLES = re.compile(r"<[^<>]*>")
_RECORD = re.compile(r"\b(class|multiclass|defm?)\s+([^:;{]*):([^;{]*)")
# The classes from which ops derive in MLIR's own files.
_OP_CLASS = re.compile(r"(?:\w*Op|\w*OpBase)")
_MLIR_HEADERS = Path("mlir/include")
_MLIR_BASE = _MLIR_HEADERS / "mlir/IR/OpBase.td"


class Discovered(NamedTuple):
    """`ods` has the names of each root file's ops, and `skipped` why another could not be imported."""

    ods: Mapping[Path, Sequence[str]]
    includes: Sequence[Path]
    skipped: Mapping[Path, str]


class _Source(NamedTuple):
    includes: Sequence[str]
    # The parents of each class, and those of all the file's definitions.
    classes: Mapping[str, Sequence[str]]
    instantiated: Sequence[str]


def discover(top: Path, tblgen: str | None = None) -> Discovered:
    """A file that cannot stand alone is reached through one that includes it."""
    paths, headers = _walk(top)
    sources = {path: _scan(path) for path in paths}
    folders, included = _resolve(sources)
    includes = [*folders, *headers]
    defining = [*_defining_ops(sources)]
    if defining:
        find_tblgen(tblgen)
    includers = defaultdict(list)
    for path, parts in included.items():
        for part in parts:
            includers[part].append(path)
    ods: dict[Path, Sequence[str]] = {}
    skipped: dict[Path, str] = {}
    covered: set[Path] = set()
    # Those that include others come first, so that a fragment is covered by the time it is reached.
    for path in sorted(defining, key=lambda path: (bool(includers[path]), path)):
        attempts = [] if path in covered else [path]
        for root in attempts:
            [imported] = cached_tables([root], includes, tblgen)
            if isinstance(imported, Failure):
                skipped.setdefault(path, imported.message)
                attempts += [other for other in includers[root] if other not in attempts]
            else:
                ods[root] = [*Table(imported.table).names]
                covered.update(Path(os.path.normpath(source)) for source in imported.sources)
                break
    return Discovered(
        _needed(ods), includes, {path: it for path, it in skipped.items() if path not in covered}
    )


def dialects_defined_in(top: Path) -> set[str]:
    """By the look of the .td files alone, with no llvm-tblgen."""
    return {name for path in _walk(top)[0] for name in _DIALECT_NAME.findall(_text_of(path))}


def _text_of(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
    # The ops in a test of TableGen itself are in no compiler.
    return "" if "// RUN:" in text else text


def _walk(top: Path) -> tuple[list[Path], list[Path]]:
    """The .td files, and MLIR's own folder of them in each copy of LLVM. Build folders hold only copies."""
    paths: list[Path] = []
    headers: list[Path] = []
    for name, folders, files in os.walk(top):
        folder = Path(name)
        is_llvm = os.path.isfile(folder / _MLIR_BASE)
        headers += [folder / _MLIR_HEADERS] * is_llvm
        is_copy = "CMakeCache.txt" in files or "pyvenv.cfg" in files or is_llvm
        if is_copy and folder != top:
            folders.clear()
        else:
            folders[:] = sorted(it for it in folders if not it.startswith(".") and it != "node_modules")
            paths += [folder / file for file in sorted(files) if file.endswith(".td")]
    return [*filter(os.path.isfile, paths)], headers


def _scan(path: Path) -> _Source:
    code = _NOT_CODE.sub(lambda found: found[1] or " ", _text_of(path))
    includes, count = _INCLUDE.findall(code), 1
    while count:
        code, count = _ANGLES.subn("", code)
    classes, instantiated = {}, []
    for kind, name, parents in _RECORD.findall(code):
        names = re.findall(r"\w+", parents)
        if kind.endswith("class"):
            classes[name.strip()] = names
        else:
            instantiated += names
    return _Source(includes, classes, instantiated)


def _resolve(sources: Mapping[Path, _Source]) -> tuple[list[Path], dict[Path, list[Path]]]:
    """The include folders, the most used first, and the project's files that each file includes."""
    by_name = defaultdict(list)
    for path in sources:
        by_name[path.name].append(path)
    folders: Counter[Path] = Counter()
    included = defaultdict(list)
    for path, source in sources.items():
        for parts in (Path(name).parts for name in source.includes if name):
            matches = [other for other in by_name[parts[-1]] if other.parts[-len(parts) :] == parts]
            if (beside := Path(os.path.normpath(path.parent.joinpath(*parts)))) in sources:
                included[path].append(beside)
            elif matches:
                nearest = max(matches, key=lambda other: len(os.path.commonpath([other, path])))
                included[path].append(nearest)
                folders[nearest.parents[len(parts) - 1]] += 1
    return [folder for folder, _ in folders.most_common()], included


def _defining_ops(sources: Mapping[Path, _Source]) -> Iterator[Path]:
    classes: dict[str, list[str]] = defaultdict(list)
    for source in sources.values():
        for name, parents in source.classes.items():
            classes[name] += parents
    for path, source in sources.items():
        ancestors = [*dict.fromkeys(source.instantiated)]
        for name in ancestors:
            ancestors += [parent for parent in classes.get(name, ()) if parent not in ancestors]
        if any(name not in classes and _OP_CLASS.fullmatch(name) for name in ancestors):
            yield path


def _needed(ods: Mapping[Path, Sequence[str]]) -> dict[Path, Sequence[str]]:
    """Without the files whose ops all come with another."""
    needed, names = {}, set[str]()
    for path in sorted(ods, key=lambda path: (-len(ods[path]), path)):
        if not names.issuperset(ods[path]):
            needed[path] = ods[path]
            names.update(ods[path])
    return dict(sorted(needed.items()))
