"""The nearest `mlir-lens.toml`. It comes with the repository, so it can never name a program to run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ir.definitions import Catalog
from mlir_lens.text.display import did_you_mean, shortened
from mlir_lens.text.files import Stamp, UnreadableError, read_lines, stamp_of
from mlir_lens.workspace.options import OptionError, parse_options
from mlir_lens.workspace.settings import Settings, read_settings

PROJECT_FILE = "mlir-lens.toml"
_KEYS: dict[str, tuple[str, type]] = {
    "bufferization.options": ("options", str),
    "bufferization.copy-op": ("copy_op", str),
    "diagnostics.disabled": ("disabled_rules", list),
    "pipeline.passes": ("pipeline", str),
    "check.max-copies": ("max_copies", int),
    "check.max-copied-bytes": ("max_copied_bytes", int),
    "check.max-peak": ("max_peak", int),
}
_DIALECT_SECTIONS = ("dialects", "ops")


class Project(NamedTuple):
    """`problems` are messages about what in the file could not be used. `sources` are all that was read."""

    catalog: Catalog
    settings: Settings = Settings()
    file: Path | None = None
    problems: tuple[str, ...] = ()
    sources: tuple[tuple[Path, Stamp], ...] = ()

    def is_stale(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.sources)


def find_project_file(path: Path | None) -> Path | None:
    if path is None:
        return None
    # The folders before a `..` are not above the file.
    folder = Path(os.path.realpath(path.parent)) if ".." in path.parts else path.absolute().parent
    candidates = (above / PROJECT_FILE for above in (folder, *folder.parents))
    return next((file for file in candidates if os.path.isfile(file)), None)


def load_project(file: Path | None, user: Settings) -> Project:
    project = Project(builtin_catalog(), file=file)
    if file is None:
        return project
    import tomllib

    project = project._replace(sources=((file, stamp_of(file)),))
    try:
        table = tomllib.loads("".join(read_lines(file)))
    except (UnreadableError, ValueError, RecursionError) as error:
        return project._replace(problems=(str(error),))
    settings, problems = read_settings(table, _KEYS)
    problems += _unknown_names(table)
    try:
        parse_options(settings.options or "")
    except OptionError as error:
        problems.append(f"bufferization.options: {error}")
        settings = settings._replace(options=None)
    project = project._replace(settings=settings, problems=tuple(problems))
    if table.keys().isdisjoint(_DIALECT_SECTIONS):
        return project
    from mlir_lens.dialects.user.catalog import ProjectCatalog

    catalog = ProjectCatalog(table, file.parent, user.tblgen)
    sources = (*project.sources, *catalog.sources.items())
    return Project(catalog, settings, file, (*problems, *catalog.problems), sources)


def _unknown_names(table: dict[str, Any]) -> Iterator[str]:
    sections = {key.partition(".")[0] for key in _KEYS}
    for section, keys in table.items():
        if section in _DIALECT_SECTIONS:
            continue
        if not isinstance(keys, dict):
            homes = [key.partition(".")[0] for key in _KEYS if key.endswith(f".{section}")]
            yield f"'{shortened(section)}' is in no section" + "".join(
                f"; put it under [{it}]" for it in homes
            )
        elif section not in sections:
            hint = did_you_mean(section, [*sections, *_DIALECT_SECTIONS])
            yield f"there is no section [{shortened(section)}]{hint}"
        else:
            known = [key.partition(".")[2] for key in _KEYS if key.startswith(f"{section}.")]
            for key in (key for key in keys if key not in known):
                hint = did_you_mean(key, known) or f"; it has {', '.join(known)}"
                yield f"[{section}] has no key '{shortened(key)}'{hint}"
