"""Opens the files that a command names, and spreads many of them over the cores."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from mlir_lens.cli.main import UsageError
from mlir_lens.runtime import on_deep_stack, tune_interpreter
from mlir_lens.text.files import UnreadableError, decode_lines, read_lines
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import OptionError, parse_options
from mlir_lens.workspace.project import find_project_file, load_project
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


def open_document(name: str, settings: Settings) -> Document:
    path = None if name == "-" else Path(name)
    try:
        text = read_lines(path) if path else decode_lines(sys.stdin.buffer)
    except UnreadableError as error:
        raise UsageError(f"{name}: {error}") from None
    return Document(text, settings, _load_project(find_project_file(path or Path("-")), settings), path)


def _attempt(work: Callable[[str, Document], _Result], settings: Settings, name: str) -> _Result | UsageError:
    try:
        return work(name, open_document(name, settings))
    except UsageError as error:
        return error


def for_each_file(
    names: Sequence[str], settings: Settings, work: Callable[[str, Document], _Result]
) -> Iterator[_Result]:
    """The results in order. Unreadable files are reported together, after the rest."""
    attempt = partial(_attempt, work, settings)
    outcomes: Iterable[_Result | UsageError] = map(attempt, names)
    size = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    if len(names) > 1 and size > _WORTH_SPREADING and "-" not in names:
        outcomes = _in_processes(attempt, names)
    unreadable = []
    for outcome in outcomes:
        if isinstance(outcome, UsageError):
            unreadable.append(str(outcome))
        else:
            yield outcome
    if unreadable:
        sys.stdout.flush()
        raise UsageError(*unreadable)


def _in_processes(attempt: Callable[[str], _Result], names: Sequence[str]) -> Iterator[_Result]:
    from concurrent.futures import ProcessPoolExecutor

    from tqdm import tqdm

    with ProcessPoolExecutor(min(len(names), os.cpu_count() or 1), initializer=_start_worker) as pool:
        outcomes = pool.map(on_deep_stack, [partial(attempt, name) for name in names])
        # `disable=None` shows the bar only on a terminal.
        with tqdm(outcomes, total=len(names), unit="file", leave=False, disable=None) as bar:
            for outcome in bar:
                bar.clear()
                yield outcome


def _start_worker() -> None:
    """A worker ends with the command, which may be interrupted, killed, or cut off by a closed pipe."""
    import multiprocessing
    import signal
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tune_interpreter()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
