"""Reads a file's text, with a plain message for whatever is not text."""

from pathlib import Path

LARGEST_FILE = 2 * 1024**3
BYTECODE_MAGIC = b"ML\xefR"
BYTECODE_MESSAGE = "this is MLIR bytecode, not text; `mlir-opt FILE` prints it as text"


class UnreadableError(Exception):
    pass


def looks_like_bytecode(text: str) -> bool:
    """An editor shows the magic number's third byte as Latin-1, as a replacement or as an escape."""
    return text.startswith(("ML\xefR", "ML\ufffdR", "ML\udcefR"))


def decode(data: bytes) -> str:
    if data.startswith(BYTECODE_MAGIC):
        raise UnreadableError(BYTECODE_MESSAGE)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableError(
            f"this file is not UTF-8 (line {line} has the byte {error.object[error.start]:#04x})"
        ) from None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UnreadableError("this file is larger than the limit of 2 GiB")
        return decode(path.read_bytes())
    except OSError as error:
        raise UnreadableError(error.strerror) from None
