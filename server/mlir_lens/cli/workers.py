"""Spreads the work on many files over the cores."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from tqdm import tqdm

from mlir_lens.runtime import on_deep_stack, tune_interpreter

_Result = TypeVar("_Result")
# Windows cannot wait for more.
_MOST_WORKERS = 61


def in_processes(attempt: Callable[[str], _Result], names: Sequence[str]) -> Iterator[_Result]:
    count = min(len(names), os.cpu_count() or 1, _MOST_WORKERS)
    with ProcessPoolExecutor(count, initializer=_start_worker) as pool:
        outcomes = pool.map(on_deep_stack, [partial(attempt, name) for name in names])
        try:
            # `disable=None` shows the bar only on a terminal.
            with tqdm(outcomes, total=len(names), unit="file", leave=False, disable=None) as bar:
                for outcome in bar:
                    bar.clear()
                    yield outcome
        finally:
            pool.shutdown(cancel_futures=True)


def end_workers() -> None:
    """Call before the process exits. Spawned workers share named semaphores, which exit handlers remove."""
    for worker in multiprocessing.active_children():
        worker.terminate()
    atexit._run_exitfuncs()


def _start_worker() -> None:
    """A worker ends with the command, even if that is killed."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tune_interpreter()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()
