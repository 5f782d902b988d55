"""Opens the files that a command names, and writes those that it makes."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from mlir_lens.cli.main import UsageError
from mlir_lens.text.files import MLIR_SUFFIXES, UnreadableError, decode_lines, read_lines
from mlir_lens.text.writing import write_file
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import OptionError, parse_options
from mlir_lens.workspace.project import Project, find_project_file, load_project
from mlir_lens.workspace.settings import Settings

_Result = TypeVar("_Result")
# Below this many bytes in all, starting processes costs more than it saves.
_WORTH_SPREADING = 300_000

_load_project = cache(load_project)


def add_options_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--options",
        help="One-Shot Bufferize's options as mlir-opt takes them (default: those of the file's RUN line or "
        "transform script, else of mlir-lens.toml, else 'bufferize-function-boundaries allow-unknown-ops')",
    )


def settings_from(arguments: argparse.Namespace) -> Settings:
    try:
        parse_options(arguments.options or "")
    except OptionError as error:
        raise UsageError(error) from None
    return Settings(forced_options=arguments.options)


def open_document(name: str, settings: Settings, tolerant: bool = False) -> Document:
    """Unless `tolerant`, a faulty mlir-lens.toml is refused: the results would rest on other settings."""
    path = None if name == "-" else Path(name)
    try:
        text = read_lines(path) if path else decode_lines(sys.stdin.buffer)
    except UnreadableError as error:
        raise UsageError(f"{name}: {error}") from None
    project = project_for(path or Path("-"), settings)
    if project.problems and not tolerant:
        raise UsageError(*(f"{project.file}: {problem}" for problem in project.problems))
    return Document(text, settings, project, path)


def project_for(path: Path, settings: Settings) -> Project:
    return _load_project(find_project_file(path), settings)


def write_output(path: Path, pieces: Iterable[bytes], inputs: Iterable[str | Path] = ()) -> None:
    """For `-o` and `--write`. It refuses to write over one of the `inputs`."""
    try:
        if path.is_file() and any(os.path.isfile(name) and path.samefile(name) for name in inputs):
            raise UsageError(f"{path}: the output would replace a file that it is made from")
        write_file(path, pieces)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def files_in(paths: Iterable[str]) -> list[str]:
    """A file is taken whatever its name. A folder stands for its MLIR files, hidden folders apart.

    A folder that cannot be listed stays in the list, so that opening it reports why.
    """
    names = []
    for path in paths:
        found = sorted(_walk(path), key=Path) if path != "-" and os.path.isdir(path) else [path]
        if not found:
            raise UsageError(f"{path}: there is no .mlir file in this folder")
        names += found
    return [*dict.fromkeys(names)]


def _walk(top: str) -> Iterator[str]:
    failures: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=failures.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if name.endswith(MLIR_SUFFIXES)):
            # A dangling link is no file, but one that we may not look at could be.
            if os.path.isfile(path) or not os.path.lexists(path):
                yield str(path)
    yield from (str(Path(failure.filename)) for failure in failures)


def _attempt(
    work: Callable[[str, Document], _Result], settings: Settings, tolerant: bool, name: str
) -> _Result | UsageError:
    try:
        return work(name, open_document(name, settings, tolerant))
    except UsageError as error:
        return error


def for_each_file(
    names: Sequence[str], settings: Settings, work: Callable[[str, Document], _Result], tolerant: bool = False
) -> Iterator[_Result]:
    """The results in order. Unreadable files are reported together, after the rest."""
    attempt = partial(_attempt, work, settings, tolerant)
    outcomes: Iterable[_Result | UsageError] = map(attempt, names)
    size = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    if len(names) > 1 and size > _WORTH_SPREADING and "-" not in names:
        from mlir_lens.cli.workers import in_processes

        # Or each worker would import the project's dialects.
        project_for(Path(names[0]), settings)
        outcomes = in_processes(attempt, names)
    unreadable: list[object] = []
    for outcome in outcomes:
        if isinstance(outcome, UsageError):
            unreadable += outcome.args
        else:
            yield outcome
    if unreadable:
        raise UsageError(*dict.fromkeys(map(str, unreadable)))
