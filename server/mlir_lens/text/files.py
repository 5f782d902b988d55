"""Reads a file's text, with a plain message for whatever is not text."""

import re
from pathlib import Path
from typing import BinaryIO

from mlir_lens.text.buffer import split_lines

MLIR_SUFFIXES = (".mlir", ".ttir", ".ttgir")
LARGEST_FILE = 2 * 1024**3
BYTECODE_MAGIC = b"ML\xefR"
BYTECODE_MESSAGE = "this is MLIR bytecode, not text; `mlir-opt FILE` prints it as text"
_TOO_LARGE = "this file is larger than the limit of 2 GiB"
# A byte order mark, or else the zeros around ASCII characters.
_WIDE_STARTS = {
    "UTF-32": rb"\xff\xfe\0\0|\0\0\xfe\xff|(?:[\t-~]\0\0\0){2}|(?:\0\0\0[\t-~]){2}",
    "UTF-16": rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}",
}

# When a file was last changed and its size, or nothing if it cannot be seen.
Stamp = tuple[int, int] | None


class UnreadableError(Exception):
    pass


def looks_like_bytecode(text: str) -> bool:
    """An editor shows the magic number's third byte as Latin-1, as a replacement or as an escape."""
    return text.startswith(("ML\xefR", "ML\ufffdR", "ML\udcefR"))


def _wide_encoding(start: bytes) -> str | None:
    return next((name for name, form in _WIDE_STARTS.items() if re.match(form, start)), None)


def decode_lines(stream: BinaryIO) -> list[str]:
    """Line by line, so that a model's weights are in memory only once."""
    lines, size = [""], 0
    while raw := stream.readline(LARGEST_FILE + 1 - size):
        is_first, size = not size, size + len(raw)
        if size > LARGEST_FILE:
            raise UnreadableError(_TOO_LARGE)
        if is_first and raw.startswith(BYTECODE_MAGIC):
            raise UnreadableError(BYTECODE_MESSAGE)
        if is_first and (encoding := _wide_encoding(raw[:8])):
            raise UnreadableError(f"this file is {encoding}, and MLIR reads only UTF-8; save it as UTF-8")
        try:
            lines[-1:] = split_lines(raw.decode("utf-8-sig" if is_first else "utf-8"))
        except UnicodeDecodeError as error:
            byte = error.object[error.start]
            raise UnreadableError(
                f"this file is not UTF-8 (line {len(lines)} has the byte {byte:#04x})"
            ) from None
    return lines


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UnreadableError(_TOO_LARGE)
        with path.open("rb") as stream:
            return decode_lines(stream)
    except OSError as error:
        raise UnreadableError(error.strerror) from None


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns + status.st_mtime_ns, status.st_size
