"""The nearest `mlir-lens.toml`. It comes with the repository, so it can never name a program to run."""

import os
from pathlib import Path
from typing import NamedTuple

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ir.definitions import Catalog
from mlir_lens.workspace.settings import Settings, read_settings

PROJECT_FILE = "mlir-lens.toml"
_KEYS: dict[str, tuple[str, type]] = {
    "bufferization.options": ("options", str),
    "bufferization.copy-op": ("copy_op", str),
    "diagnostics.disabled": ("disabled_rules", list),
    "pipeline.passes": ("pipeline", str),
}


class Project(NamedTuple):
    """`problems` are messages about what in the file could not be used."""

    catalog: Catalog
    settings: Settings = Settings()
    file: Path | None = None
    problems: tuple[str, ...] = ()


def find_project_file(path: Path | None) -> Path | None:
    candidates = (folder / PROJECT_FILE for folder in (path.absolute().parents if path else ()))
    return next((file for file in candidates if os.path.isfile(file)), None)


def load_project(file: Path | None, user: Settings) -> Project:
    if file is None:
        return Project(builtin_catalog())
    import tomllib

    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        return Project(builtin_catalog(), file=file, problems=(str(error),))
    settings, problems = read_settings(table, _KEYS)
    if "dialects" not in table and "ops" not in table:
        return Project(builtin_catalog(), settings, file, tuple(problems))
    from mlir_lens.dialects.user.catalog import ProjectCatalog

    catalog = ProjectCatalog(table, file.parent, user.tblgen)
    return Project(catalog, settings, file, (*problems, *catalog.problems))
