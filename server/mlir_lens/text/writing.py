"""The one way to write a file: whole or not at all, and changing nothing about it but its contents."""

import os
import shutil
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

_writing = threading.Lock()


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """After an `OSError` the old contents are still there. Owner, permissions and links are kept."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(pieces)
        return
    path = Path(os.path.realpath(path))
    with _writing:
        if not os.path.lexists(path):
            _replace(path, pieces, None)
            return
        with path.open("r+b", buffering=0) as file:
            old = os.fstat(file.fileno())
        pieces = [*pieces]
        try:
            if old.st_nlink == 1:
                _replace(path, pieces, old)
                return
        except PermissionError:
            # We may write this file, but not its folder, or not give a new file its owner.
            pass
        _overwrite(path, pieces, old.st_size)


def finish_writing() -> None:
    """Call before the process exits, so that an interruption leaves no draft and no half-written file."""
    _writing.acquire()


def _replace(path: Path, pieces: Iterable[bytes], old: os.stat_result | None) -> None:
    draft = path.with_name(f".mlir-lens-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if old:
                new = os.fstat(file.fileno())
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    shutil.chown(draft, old.st_uid, old.st_gid)
                shutil.copystat(path, draft)
                os.utime(draft)
            file.writelines(pieces)
            _sync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, pieces: list[bytes], old_size: int) -> None:
    """The file first grows to its new size, so that a full disk shows before anything is lost."""
    size = sum(map(len, pieces))
    try:
        with path.open("ab") as file:
            file.write(b"\n" * (size - old_size))
            _sync(file)
    except OSError:
        os.truncate(path, old_size)
        raise
    with path.open("r+b") as file:
        file.writelines(pieces)
        file.truncate()
        _sync(file)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
