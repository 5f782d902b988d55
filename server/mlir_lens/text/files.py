"""Reads a file's text, with a plain message for whatever is not text."""

from pathlib import Path
from typing import BinaryIO

from mlir_lens.text.buffer import split_lines

LARGEST_FILE = 2 * 1024**3
BYTECODE_MAGIC = b"ML\xefR"
BYTECODE_MESSAGE = "this is MLIR bytecode, not text; `mlir-opt FILE` prints it as text"
_TOO_LARGE = "this file is larger than the limit of 2 GiB"


class UnreadableError(Exception):
    pass


def looks_like_bytecode(text: str) -> bool:
    """An editor shows the magic number's third byte as Latin-1, as a replacement or as an escape."""
    return text.startswith(("ML\xefR", "ML\ufffdR", "ML\udcefR"))


def decode_lines(stream: BinaryIO) -> list[str]:
    """Line by line, so that a model's weights are in memory only once."""
    lines, size = [""], 0
    while raw := stream.readline(LARGEST_FILE + 1 - size):
        is_first, size = not size, size + len(raw)
        if size > LARGEST_FILE:
            raise UnreadableError(_TOO_LARGE)
        if is_first and raw.startswith(BYTECODE_MAGIC):
            raise UnreadableError(BYTECODE_MESSAGE)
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
