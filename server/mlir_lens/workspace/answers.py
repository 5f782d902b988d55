"""The user's yes or no to a question about a folder. It is kept where no repository can write."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from mlir_lens.text.display import printable
from mlir_lens.text.writing import write_file


def _record_of(topic: str, folder: Path) -> Path:
    return user_state_path("mlir-lens") / topic / hashlib.sha256(os.fsencode(folder)).hexdigest()


def earlier_answer(topic: str, folder: Path) -> bool | None:
    with suppress(OSError):
        return {b"yes": True, b"no": False}.get(_record_of(topic, folder).read_bytes().partition(b"\n")[0])
    return None


def keep_answer(topic: str, folder: Path, is_yes: bool) -> None:
    """If it cannot be kept, the next server asks again."""
    record = _record_of(topic, folder)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        write_file(record, [f"{'yes' if is_yes else 'no'}\n{printable(str(folder))}\n".encode()])
